add_library(WaiopsSpirvKernels STATIC
  Arguments.cpp
  Emitter.cpp
  EmitterArithmetic.cpp
  EmitterMemory.cpp
  Epilogue.cpp
  Halo.cpp
  LaneProbe.cpp
  MatrixProduct.cpp
  PlainKernel.cpp
  Run.cpp
  ThreadProduct.cpp
  TiledKernel.cpp
  Validation.cpp)
target_link_libraries(WaiopsSpirvKernels PUBLIC WaiopsPlan WaiopsRegion)
waiops_use_mlir(WaiopsSpirvKernels)

# Only this one library is taken from the prefix: with its folder on the search path, the tools would
# also load the prefix's C++ runtime and Vulkan loader.
set(current ${WAIOPS_VULKAN_PREFIX}/lib/libSPIRV-Tools-shared.so)
if(EXISTS ${current})
  set(copy ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libSPIRV-Tools-shared.so)
  configure_file(${current} ${copy} COPYONLY)
  configure_file(${WAIOPS_VULKAN_PREFIX}/include/spirv-tools/libspirv.h
                 ${PROJECT_BINARY_DIR}/spirv-tools/libspirv.h COPYONLY)
  target_link_libraries(WaiopsSpirvKernels PRIVATE ${copy})
else()
  find_library(WAIOPS_SPIRV_TOOLS SPIRV-Tools REQUIRED)
  target_link_libraries(WaiopsSpirvKernels PRIVATE ${WAIOPS_SPIRV_TOOLS})
  set_source_files_properties(Validation.cpp PROPERTIES COMPILE_DEFINITIONS WAIOPS_OLD_SPIRV_TOOLS)
endif()
