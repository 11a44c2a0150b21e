# The package's extension. `pip` builds it into a wheel; any other build leaves an importable
# package in build/python, whose modules are links to the sources.

if(NOT SKBUILD)
  set(venv_python ${PROJECT_SOURCE_DIR}/.deps/python/bin/python)
  if(NOT DEFINED Python_EXECUTABLE AND EXISTS ${venv_python})
    set(Python_EXECUTABLE ${venv_python})
  endif()
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy QUIET)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  set(needs "The Python package needs Python 3.11 or later with its headers, NumPy and nanobind")
  if(SKBUILD)
    message(FATAL_ERROR "${needs}")
  endif()
  message(WARNING "${needs}. -DWAIOPS_BUILD_PYTHON=OFF leaves it out.")
  return()
endif()

nanobind_add_module(_runtime NB_SUPPRESS_WARNINGS PROTECT_STACK NB_DOMAIN waiops
                    extension/Arrays.cpp extension/Call.cpp extension/Callable.cpp
                    extension/DLPack.cpp extension/Module.cpp extension/Session.cpp)
target_link_libraries(_runtime PRIVATE waiops::static Python::NumPy)
# The process may hold another OpenSSL, Boost or waiops, which must not meet those linked in here.
target_link_options(_runtime PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)

add_custom_target(waiops-python ALL)
add_dependencies(waiops-python _runtime WaiopsVerifyShared)

if(SKBUILD)
  install(TARGETS _runtime LIBRARY DESTINATION waiops COMPONENT python)
  install(PROGRAMS $<TARGET_FILE:WaiopsVerifyShared> DESTINATION waiops RENAME libwaiops_verify.so
          COMPONENT python)

  # The notices of what is linked in. robin-map's is at the top of its header.
  function(install_notice name file)
    install(FILES ${file} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${name} OPTIONAL
            COMPONENT python)
  endfunction()
  file(GLOB nanobind_licence ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
  install_notice(nanobind "${nanobind_licence}")
  install_notice(robin-map ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h)
  foreach(package libflatbuffers-dev libssl-dev libxxhash-dev)
    install_notice(${package} /usr/share/doc/${package}/copyright)
  endforeach()
  return()
endif()

set(WAIOPS_PYTHON ${Python_EXECUTABLE} PARENT_SCOPE) # for the tests
set(package ${CMAKE_CURRENT_BINARY_DIR}/waiops)
set_target_properties(_runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB stale ${package}/*.py ${package}/*.pyi)
file(REMOVE ${package}/py.typed ${stale})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS waiops/*.py waiops/*.pyi waiops/py.typed)
foreach(module IN LISTS modules ITEMS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libwaiops_verify.so)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
