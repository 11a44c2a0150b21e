waiops_add_unit_test(waiops-compare-tests SOURCES ChannelCutTest.cpp LIBS WaiopsCompare)
target_compile_definitions(waiops-compare-tests
                           PRIVATE WAIOPS_CORPUS="${PROJECT_SOURCE_DIR}/conformance/corpus")

add_library(WaiopsFaultLayer MODULE FaultLayer.cpp)
target_link_libraries(WaiopsFaultLayer PRIVATE WaiopsVulkanHeaders)
set(layer ${CMAKE_CURRENT_BINARY_DIR}/layer)
set_target_properties(WaiopsFaultLayer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${layer})
configure_file(Inputs/fault-layer.json ${layer}/fault-layer.json COPYONLY)
