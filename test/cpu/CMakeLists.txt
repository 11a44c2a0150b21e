waiops_add_unit_test(cpu-tests SOURCES ThreadPoolTest.cpp WinogradTest.cpp LIBS WaiopsCpu)
