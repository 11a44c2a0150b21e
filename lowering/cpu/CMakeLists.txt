add_library(WaiopsCpuKernels STATIC
  Arguments.cpp
  DirectProduct.cpp
  EdgeKernel.cpp
  Emitter.cpp
  Halo.cpp
  Kernels.cpp
  Linker.cpp
  MachineCode.cpp
  RegisterTile.cpp
  Run.cpp
  TiledKernel.cpp
  WinogradProduct.cpp)
target_link_libraries(WaiopsCpuKernels PUBLIC WaiopsPlan WaiopsRegion)
waiops_use_mlir(WaiopsCpuKernels)
