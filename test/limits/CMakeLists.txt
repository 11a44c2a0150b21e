waiops_add_unit_test(limits-tests SOURCES HostLimitsTest.cpp LIBS WaiopsCore)
