# Unit tests run under ctest, and .mlir, .test and .py files under lit (`build/bin/waiops-lit`).

find_package(GTest REQUIRED)
include(GoogleTest)
include(Environment.cmake)
include(Sanitizers.cmake)

# waiops_add_unit_test(NAME SOURCES <file>... [LIBS <target>...] [LABELS <label>])
# A GoogleTest program, built as build/bin/NAME. The label "full" keeps it out of the quick tier.
function(waiops_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LABELS "SOURCES;LIBS")
  if(NOT arg_LABELS)
    set(arg_LABELS quick)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBS} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0) # tests spend their time in the code under test
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${arg_LABELS} TIMEOUT 1200)
endfunction()

if(WAIOPS_RUNTIME_ONLY AND CMAKE_CXX_FLAGS MATCHES -fsanitize=thread)
  set(folders threads)
elseif(WAIOPS_RUNTIME_ONLY)
  set(folders runtime)
else()
  set(folders dialect import lowering runtime cpu tools compare execution faults proofs codec
              caching limits fuzz)
  configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
  configure_file(waiops-lit.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/waiops-lit @ONLY)
endif()
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  list(REMOVE_ITEM folders proofs) # their time goes to the solver
endif()
foreach(folder IN LISTS folders ITEMS verify)
  file(GLOB present CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
  if(present)
    add_subdirectory(${folder})
  endif()
endforeach()
