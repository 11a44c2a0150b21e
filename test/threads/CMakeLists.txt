# The runtime's threaded tests, for the preset `threads`. That has no compiler, and borrows the one
# that ./setup.sh built.
find_program(WAIOPS_TRANSLATE waiops-translate PATHS ${PROJECT_SOURCE_DIR}/build/bin
             NO_DEFAULT_PATH REQUIRED)

add_executable(threaded-units ../cpu/ThreadPoolTest.cpp ../runtime/Harness.cpp
               ../runtime/SessionTest.cpp)
target_link_libraries(threaded-units PRIVATE WaiopsRuntime WaiopsCpu GTest::gmock GTest::gtest_main)
target_compile_definitions(threaded-units PRIVATE WAIOPS_TRANSLATE="${WAIOPS_TRANSLATE}")
target_compile_options(threaded-units PRIVATE -O0)
gtest_discover_tests(threaded-units TEST_FILTER *Thread* DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                     PROPERTIES LABELS threads ENVIRONMENT WAIOPS_VALIDATE=0)
add_custom_target(threaded-tests DEPENDS threaded-units)

add_executable(cancel-decode ../faults/Cancel.cpp)
add_executable(endurance ../faults/Endurance.cpp)
foreach(program cancel-decode endurance)
  target_link_libraries(${program} PRIVATE WaiopsRuntime)
  add_dependencies(threaded-tests ${program})
endforeach()

# Runs PROGRAM on a bundle of the faults tests' graph, with the other arguments after it.
function(waiops_add_threaded_test name target mode program)
  set(graph ${CMAKE_CURRENT_SOURCE_DIR}/../faults/Inputs/echo.json)
  add_custom_command(
    OUTPUT ${name}.waib
    COMMAND ${WAIOPS_TRANSLATE} ${graph} --emit-bundle --target ${target} --no-base --mode ${mode}
            -o ${name}.waib
    DEPENDS ${WAIOPS_TRANSLATE} ${graph})
  target_sources(${program} PRIVATE ${name}.waib)
  add_test(NAME ${name} COMMAND ${program} ${name}.waib ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS threads ENVIRONMENT WAIOPS_VALIDATE=0)
endfunction()

string(REPLACE _ - native ${CMAKE_SYSTEM_PROCESSOR})
waiops_add_threaded_test(Cancel.Cpu ${native} wide cancel-decode cpu)
waiops_add_threaded_test(Endurance.Cpu ${native} tiled endurance cpu 1000 96)
waiops_add_threaded_test(Endurance.Vulkan vulkan-dot default endurance vulkan 1000 24)
