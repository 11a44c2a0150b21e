# Its ledger must outlast the instances, with which the loader unloads layers.
add_library(WaiopsFailingLayer MODULE FailingLayer.cpp)
target_link_libraries(WaiopsFailingLayer PRIVATE WaiopsVulkanHeaders)
target_link_options(WaiopsFailingLayer PRIVATE LINKER:-z,nodelete)
target_compile_options(WaiopsFailingLayer PRIVATE -O0)
set(layer ${CMAKE_CURRENT_BINARY_DIR}/layer)
set_target_properties(WaiopsFailingLayer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${layer})
configure_file(Inputs/failing-layer.json ${layer}/failing-layer.json COPYONLY)

add_executable(cancel-decode Cancel.cpp)
add_executable(endurance Endurance.cpp)
add_executable(fault-sweep Sweep.cpp)
target_compile_options(fault-sweep PRIVATE -O0)
foreach(program cancel-decode endurance fault-sweep)
  target_link_libraries(${program} PRIVATE WaiopsRuntime)
endforeach()

waiops_add_unit_test(pace-tests SOURCES PaceTest.cpp LIBS WaiopsVulkan)
