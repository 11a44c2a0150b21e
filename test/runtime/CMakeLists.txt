find_program(WAIOPS_SPIRV_AS spirv-as HINTS ${WAIOPS_VULKAN_PREFIX}/bin NO_CACHE REQUIRED)
foreach(kernel Probe Sum)
  add_custom_command(
    OUTPUT ${kernel}.spv
    COMMAND ${WAIOPS_SPIRV_AS} --target-env vulkan1.1 -o ${kernel}.spv
            ${CMAKE_CURRENT_SOURCE_DIR}/${kernel}.spvasm
    DEPENDS ${kernel}.spvasm)
endforeach()

waiops_add_unit_test(runtime-tests
  SOURCES ApiTest.cpp CoreTest.cpp PolicyTest.cpp Samples.cpp Probe.spv Sum.spv
  LIBS WaiopsRuntime WaiopsVulkan WaiopsVulkanHeaders)
target_compile_definitions(runtime-tests PRIVATE WAIOPS_TEST_KERNELS="${CMAKE_CURRENT_BINARY_DIR}")

add_executable(runtime-from-c FromC.c)
target_link_libraries(runtime-from-c PRIVATE waiops::static)
target_compile_options(runtime-from-c PRIVATE -std=c99 -pedantic)
add_test(NAME Runtime.FromC COMMAND runtime-from-c)
add_test(NAME Runtime.LinksNoLlvmAndNoVulkan
         COMMAND ${CMAKE_COMMAND} -DREADELF=${CMAKE_READELF} -DPROGRAM=$<TARGET_FILE:runtime-from-c>
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckLinks.cmake)
set_tests_properties(Runtime.FromC Runtime.LinksNoLlvmAndNoVulkan PROPERTIES LABELS quick)

# The system's own lavapipe may be an old one, with no matrices and with a limit on loops.
# Guarding against that puts a barrier before every dispatch, so none can be missing.
file(GLOB system_lavapipe /usr/share/vulkan/icd.d/lvp_icd*.json)
if(system_lavapipe)
  list(GET system_lavapipe 0 system_lavapipe)
  add_test(NAME Runtime.SystemLavapipe
           COMMAND ${CMAKE_COMMAND} -E env VK_DRIVER_FILES=${system_lavapipe}
                   $<TARGET_FILE:runtime-tests> --gtest_filter=Api.*:-Api.AMissingBarrier*)
  set_tests_properties(Runtime.SystemLavapipe PROPERTIES LABELS quick)
endif()

add_executable(round-trip ${PROJECT_SOURCE_DIR}/bench/round_trip.c)
target_link_libraries(round-trip PRIVATE waiops::static)

if(WAIOPS_RUNTIME_ONLY)
  return()
endif()
waiops_add_unit_test(runtime-graph-tests
  SOURCES Application.cpp ApplicationTest.cpp BandsTest.cpp FullyConnectedTest.cpp HandOverTest.cpp
          Harness.cpp SessionTest.cpp
  LIBS WaiopsRuntime WaiopsVulkanHeaders)
add_dependencies(runtime-graph-tests waiops-translate)
set_source_files_properties(Harness.cpp PROPERTIES
                            COMPILE_DEFINITIONS WAIOPS_TRANSLATE="$<TARGET_FILE:waiops-translate>")
# Application.cpp counts the calls of operator new, and of cpu::ThreadPool::run.
set(pool_run _ZN6waiops3cpu10ThreadPool3runEjjRKSt8functionIFvjjEE)
target_link_options(runtime-graph-tests PRIVATE LINKER:--wrap=_Znwm,--wrap=${pool_run})
set_source_files_properties(Application.cpp PROPERTIES
                            COMPILE_DEFINITIONS WAIOPS_POOL_RUN="${pool_run}")
if(system_lavapipe)
  add_test(NAME Runtime.TensorsOnSystemLavapipe
           COMMAND ${CMAKE_COMMAND} -E env VK_DRIVER_FILES=${system_lavapipe}
                   $<TARGET_FILE:runtime-graph-tests> --gtest_filter=Sessions.CheckATensor*)
  set_tests_properties(Runtime.TensorsOnSystemLavapipe PROPERTIES LABELS quick)
endif()

waiops_add_unit_test(runtime-large-tests LABELS full
  SOURCES Harness.cpp LargeTest.cpp
  LIBS waiops::static)
add_dependencies(runtime-large-tests waiops-translate)
