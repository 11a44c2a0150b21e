waiops_add_unit_test(limits-tests
  SOURCES HostLimitsTest.cpp LargeSuiteTest.cpp
  LIBS WaiopsConformance)
