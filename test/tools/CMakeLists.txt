waiops_add_unit_test(waiops-tools-tests
  SOURCES BundleCacheTest.cpp SessionTest.cpp SuiteTest.cpp TextTest.cpp
  LIBS WaiopsConformancePrepare)
