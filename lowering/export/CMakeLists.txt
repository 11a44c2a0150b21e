add_library(WaiopsExport STATIC
  CpuVariant.cpp Expressions.cpp HeldTensors.cpp KnownAnswerTest.cpp VariantBuilder.cpp
  VulkanVariant.cpp)
target_link_libraries(WaiopsExport PUBLIC WaiopsGraph
                      PRIVATE WaiopsCpuKernels WaiopsInterpreter WaiopsPasses WaiopsSpirvKernels)
waiops_use_mlir(WaiopsExport)
