waiops_add_unit_test(codec-tests SOURCES CoderTest.cpp LIBS WaiopsCodec)
