# The environment of every test, as NAME=VALUE in `test_environment`: ctest and lit both apply it.

# test.sh empties the first cache. Lavapipe keeps the user's, which spares a second run, and the
# sanitised one, most of their time.
set(test_environment WAIOPS_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
                     MESA_SHADER_CACHE_DIR=$ENV{HOME}/.cache)

file(GLOB lavapipe ${WAIOPS_VULKAN_PREFIX}/share/vulkan/icd.d/lvp_icd*.json)
if(NOT lavapipe)
  file(GLOB lavapipe /usr/share/vulkan/icd.d/lvp_icd*.json)
endif()
if(lavapipe)
  list(GET lavapipe 0 lavapipe)
  list(APPEND test_environment VK_DRIVER_FILES=${lavapipe})
endif()

# The layer needs the prefix's libstdc++. Linking just these two keeps the prefix's other libraries,
# such as its zlib and its Vulkan loader, from replacing the system's in every tool.
set(layer_libraries libVkLayer_khronos_validation.so libstdc++.so.6)
if(EXISTS ${WAIOPS_VULKAN_PREFIX}/lib/libVkLayer_khronos_validation.so)
  set(links ${CMAKE_CURRENT_BINARY_DIR}/layer)
  file(MAKE_DIRECTORY ${links})
  foreach(library IN LISTS layer_libraries)
    file(CREATE_LINK ${WAIOPS_VULKAN_PREFIX}/lib/${library} ${links}/${library} SYMBOLIC)
  endforeach()
  list(APPEND test_environment WAIOPS_VALIDATE=1 LD_LIBRARY_PATH=${links}
       VK_LAYER_PATH=${WAIOPS_VULKAN_PREFIX}/share/vulkan/explicit_layer.d)
endif()

configure_file(CTestEnvironment.cmake.in CTestEnvironment.cmake @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES
             ${CMAKE_CURRENT_BINARY_DIR}/CTestEnvironment.cmake)
