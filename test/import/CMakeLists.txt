waiops_add_unit_test(waiops-import-tests SOURCES ImportTest.cpp LIBS WaiopsImport)
