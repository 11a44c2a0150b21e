find_package(CLI11 REQUIRED)

add_library(WaiopsCommands STATIC
  Bench.cpp
  CommandLine.cpp
  Commands.cpp
  Conform.cpp
  Console.cpp
  Devices.cpp
  LocalDriver.cpp
  Options.cpp
  Run.cpp
  SharedFlags.cpp
  Tune.cpp
  Verify.cpp)
target_link_libraries(WaiopsCommands PUBLIC WaiopsConformance
                      PRIVATE CLI11::CLI11 WaiopsRuntime WaiopsVerify)
target_compile_options(WaiopsCommands PRIVATE -O0) # nothing here is worth its optimiser's time

# For LocalDriver.cpp.
file(GLOB lavapipe ${WAIOPS_VULKAN_PREFIX}/share/vulkan/icd.d/lvp_icd*.json)
if(lavapipe)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/waiops)
  file(CREATE_LINK ${lavapipe} ${PROJECT_BINARY_DIR}/share/waiops/lavapipe.json SYMBOLIC)
endif()

add_executable(waiops-run waiops-run.cpp)
target_link_libraries(waiops-run PRIVATE WaiopsCommands)

if(WAIOPS_RUNTIME_ONLY)
  return()
endif()

add_library(WaiopsTranslate STATIC Translate.cpp)
target_link_libraries(WaiopsTranslate PUBLIC WaiopsCommands WaiopsConformancePrepare)
target_compile_options(WaiopsTranslate PRIVATE -O0)

add_executable(waiops waiops.cpp Check.cpp Compare.cpp CompareMismatch.cpp CompareSetup.cpp
               Import.cpp)
target_link_libraries(waiops PRIVATE WaiopsCompare WaiopsImport)
target_link_options(waiops PRIVATE LINKER:--build-id=sha1) # the cache knows a compiler by it
add_executable(waiops-translate waiops-translate.cpp)
foreach(program waiops waiops-translate)
  target_link_libraries(${program} PRIVATE WaiopsTranslate)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

add_executable(waiops-opt waiops-opt.cpp)
target_link_libraries(waiops-opt PRIVATE WaiopsIr WaiopsLowering)
waiops_use_mlir(waiops-opt)
