# The TOSA compliance verifier. Of the rest of the project it takes only Boost.JSON, from WaiopsCore.
find_package(Boost 1.81 CONFIG REQUIRED)

add_library(WaiopsVerify STATIC Api.cpp Config.cpp Modes.cpp Operand.cpp Verify.cpp)
target_link_libraries(WaiopsVerify PRIVATE WaiopsCore Boost::headers)
# A fused multiply-add would move a limit by a bit, on the processors that have one.
target_compile_options(WaiopsVerify PRIVATE -ffp-contract=off)

include(PublicLibrary)
waiops_add_public_library(WaiopsVerify NAME waiops_verify API WaiopsVerify PARTS WaiopsCore
                          SYMBOLS tvf_verify_data waiops_verify_*
                          INCLUDE ${CMAKE_CURRENT_SOURCE_DIR}/include)
set_target_properties(WaiopsVerifyShared PROPERTIES EXPORT_NAME verify)
set_target_properties(WaiopsVerifyStatic PROPERTIES EXPORT_NAME verify_static)
add_library(waiops::verify ALIAS WaiopsVerifyShared)
add_library(waiops::verify_static ALIAS WaiopsVerifyStatic)

if(NOT SKBUILD)
  include(GNUInstallDirs)
  install(TARGETS WaiopsVerifyShared WaiopsVerifyStatic EXPORT waiops COMPONENT runtime
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES include/waiops_verify.h TYPE INCLUDE COMPONENT runtime)
  install(FILES verify-config.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/waiops
          COMPONENT runtime)
endif()
