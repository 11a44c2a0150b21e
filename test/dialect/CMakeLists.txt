waiops_add_unit_test(waiops-dialect-tests
  SOURCES check/BoundsTest.cpp
          check/RowsTest.cpp
          check/WalkTest.cpp
          graph/LoadTest.cpp
          graph/MlirOutlineTest.cpp
          graph/PackedTest.cpp
          interpreter/InterpreterTest.cpp
          ops/RoundingTest.cpp
  LIBS WaiopsInterpreter)
target_compile_definitions(waiops-dialect-tests PRIVATE
  WAIOPS_EVERY_OPERATOR="${CMAKE_CURRENT_SOURCE_DIR}/graph/Inputs/every-operator.json")
