add_subdirectory(plan)
add_subdirectory(region)
add_subdirectory(passes)
add_subdirectory(kernels/spirv)
add_subdirectory(cpu)

add_library(WaiopsLowering STATIC
  Compile.cpp export/CpuVariant.cpp export/Expressions.cpp export/HeldTensors.cpp
  export/KnownAnswerTest.cpp export/VariantBuilder.cpp export/VulkanVariant.cpp)
target_compile_definitions(WaiopsLowering PRIVATE WAIOPS_VERSION="${PROJECT_VERSION}")
target_link_libraries(WaiopsLowering PUBLIC WaiopsGraph
                      PRIVATE WaiopsCpuKernels WaiopsInterpreter WaiopsPasses WaiopsSpirvKernels)
waiops_use_mlir(WaiopsLowering)
