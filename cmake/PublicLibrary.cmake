include_guard()

# waiops_add_public_library(STEM NAME <file name> API <target> PARTS <target>... [ARCHIVES <file>...]
#                           SYMBOLS <pattern>... INCLUDE <folder>)
# Makes STEMShared and STEMStatic from all of API, and what it needs of PARTS and ARCHIVES. Both
# define only SYMBOLS, so that an application may have its own copy of anything inside. The shared
# one's version script is Exports.map, in the calling folder.
function(waiops_add_public_library stem)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;API;INCLUDE" "PARTS;ARCHIVES;SYMBOLS")
  list(TRANSFORM arg_PARTS REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE parts)
  # A common symbol cannot be made local, and AddressSanitizer adds this one.
  list(APPEND arg_SYMBOLS ___asan_globals_registered)
  list(TRANSFORM arg_SYMBOLS PREPEND --keep-global-symbol=)
  # One object, so that all but the API can be made local to it.
  set(object ${arg_NAME}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o whole-${object}
            --whole-archive $<TARGET_FILE:${arg_API}> --no-whole-archive ${parts} ${arg_ARCHIVES}
    COMMAND ${CMAKE_OBJCOPY} --wildcard ${arg_SYMBOLS} --remove-section=.llvm_addrsig
            whole-${object} ${object}
    DEPENDS ${arg_API} ${arg_PARTS}
    VERBATIM)
  add_custom_target(${stem}Object DEPENDS ${object})

  add_library(${stem}Shared SHARED ${object})
  add_library(${stem}Static STATIC ${object})
  foreach(library ${stem}Shared ${stem}Static)
    add_dependencies(${library} ${stem}Object)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${arg_NAME} LINKER_LANGUAGE CXX
                          ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${arg_INCLUDE}>)
  endforeach()

  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
  set_target_properties(${stem}Shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                        LINK_DEPENDS ${exports})
  target_link_options(${stem}Shared PRIVATE LINKER:--gc-sections LINKER:--version-script=${exports})
  target_link_libraries(${stem}Static INTERFACE stdc++ m) # for programs that a C compiler links
endfunction()
