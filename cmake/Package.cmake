# What `cmake --install` and CPack ship. The component "runtime" needs no LLVM; "tools" is the
# compiler. Every path is relative, so an installation can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Our licence, and the notices of the Debian packages whose code the component's binaries hold.
function(waiops_install_licences component folder)
  install(FILES LICENSE NOTICE DESTINATION ${folder} COMPONENT ${component})
  foreach(package libboost1.81-dev libcli11-dev libflatbuffers-dev libjpeg62-turbo-dev libpng-dev
                  libssl-dev libxxhash-dev zlib1g-dev ${ARGN})
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION ${folder}/third-party RENAME ${package} OPTIONAL
            COMPONENT ${component})
  endforeach()
endfunction()

install(TARGETS WaiopsShared WaiopsStatic EXPORT waiops COMPONENT runtime
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES runtime/include/waiops.h TYPE INCLUDE COMPONENT runtime)
install(TARGETS waiops-run COMPONENT runtime)
install(FILES docs/c-api.md docs/bundle.md TYPE DOC COMPONENT runtime)
waiops_install_licences(runtime ${CMAKE_INSTALL_DOCDIR})

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/waiops)
install(EXPORT waiops NAMESPACE waiops:: FILE waiopsConfig.cmake DESTINATION ${config}
        COMPONENT runtime)
# The C API only grows, so any later release will do.
write_basic_package_version_file(waiopsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/waiopsConfigVersion.cmake DESTINATION ${config}
        COMPONENT runtime)

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/waiops.pc.in waiops.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/waiops.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT runtime)

set(CPACK_COMPONENTS_ALL runtime)
if(NOT WAIOPS_RUNTIME_ONLY)
  list(APPEND CPACK_COMPONENTS_ALL tools)
  set(compilers waiops waiops-translate waiops-opt)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${compilers} PROPERTIES
                        INSTALL_RPATH "$ORIGIN/${bin_to_lib}/waiops;${LLVM_LIBRARY_DIR}")
  install(TARGETS ${compilers} COMPONENT tools)
  # The build's own SPIRV-Tools, where it has one, is newer than the system's.
  install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libSPIRV-Tools-shared.so OPTIONAL
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/waiops COMPONENT tools)
  install(FILES docs/commands.md docs/files.md docs/SPEC.md
          DESTINATION ${CMAKE_INSTALL_DOCDIR}-tools COMPONENT tools)
  waiops_install_licences(tools ${CMAKE_INSTALL_DOCDIR}-tools libeigen3-dev libmlir-22-dev
                          spirv-tools)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Neural graphs in exact integer arithmetic")
set(CPACK_PACKAGE_VENDOR waiops)
set(CPACK_PACKAGE_CONTACT "The waiops project")
set(CPACK_PACKAGE_FILE_NAME waiops-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS libvulkan1)
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS libvulkan1)
include(CPack)
