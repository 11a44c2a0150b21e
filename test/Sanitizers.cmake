# Gives every program of a sanitised build the options in SanitizerDefaults.c.

function(_waiops_add_sanitizer_defaults folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
      set(source ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/SanitizerDefaults.c)
      target_sources(${target} PRIVATE ${source})
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES
                                  COMPILE_DEFINITIONS WAIOPS_VULKAN_PREFIX="${WAIOPS_VULKAN_PREFIX}")
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _waiops_add_sanitizer_defaults(${child})
  endforeach()
endfunction()

if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}
                 CALL _waiops_add_sanitizer_defaults ${PROJECT_SOURCE_DIR})
endif()
