# The runtime as applications get it: waiops::waiops (shared) and waiops::static.
include(PublicLibrary)
# OpenSSL's record of the processor is a hidden common symbol. It cannot be made local, and it merges
# with another copy's.
waiops_add_public_library(Waiops NAME waiops API WaiopsRuntime
                          PARTS WaiopsCpu WaiopsVulkan WaiopsCore ARCHIVES ${WAIOPS_CRYPTO_LIBRARY}
                          SYMBOLS waiops_* OPENSSL_*cap_P
                          INCLUDE ${CMAKE_CURRENT_SOURCE_DIR}/../include)
foreach(library WaiopsShared WaiopsStatic)
  target_link_libraries(${library} PRIVATE pthread ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(WaiopsShared PROPERTIES EXPORT_NAME waiops)
set_target_properties(WaiopsStatic PROPERTIES EXPORT_NAME static)
add_library(waiops::waiops ALIAS WaiopsShared)
add_library(waiops::static ALIAS WaiopsStatic)
