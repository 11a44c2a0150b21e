# The runtime as applications get it: waiops::waiops (shared) and waiops::static. Both need only the
# C and C++ libraries and define only the C API, so an application may have its own Boost or OpenSSL.

set(parts WaiopsRuntime WaiopsCpu WaiopsVulkan WaiopsCore)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
list(POP_FRONT archives api)
# One object, so that all but the API can be made local to it. OpenSSL's record of the processor
# is a hidden common symbol, which cannot be, and which merges with another copy's.
add_custom_command(
  OUTPUT waiops.o
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o whole.o --whole-archive ${api}
          --no-whole-archive ${archives} ${WAIOPS_CRYPTO_LIBRARY}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=waiops_*
          --keep-global-symbol=OPENSSL_*cap_P --remove-section=.llvm_addrsig whole.o waiops.o
  DEPENDS ${parts}
  VERBATIM)
add_custom_target(WaiopsObject DEPENDS waiops.o)

find_package(Threads REQUIRED)
add_library(WaiopsShared SHARED waiops.o)
add_library(WaiopsStatic STATIC waiops.o)
foreach(library WaiopsShared WaiopsStatic)
  add_dependencies(${library} WaiopsObject)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME waiops LINKER_LANGUAGE CXX
                        ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  target_include_directories(${library} INTERFACE
                             $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/../include>)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

set_target_properties(WaiopsShared PROPERTIES EXPORT_NAME waiops VERSION ${PROJECT_VERSION}
                      SOVERSION 0 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(WaiopsShared PRIVATE LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(WaiopsStatic PROPERTIES EXPORT_NAME static)
target_link_libraries(WaiopsStatic INTERFACE stdc++ m) # for programs that a C compiler links

add_library(waiops::waiops ALIAS WaiopsShared)
add_library(waiops::static ALIAS WaiopsStatic)
