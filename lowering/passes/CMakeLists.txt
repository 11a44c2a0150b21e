include_directories(SYSTEM ${MLIR_INCLUDE_DIRS}) # where mlir_tablegen looks
set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls)
add_public_tablegen_target(WaiopsPassesIncludes)

add_library(WaiopsPasses STATIC
  BuildKernels.cpp
  ChooseForms.cpp
  ChooseStorage.cpp
  ChooseTiles.cpp
  Fuse.cpp
  Narrow.cpp
  PackWeights.cpp
  PairWords.cpp
  Pipeline.cpp
  PoolConstants.cpp
  ReuseBuffers.cpp
  Separate.cpp)
add_dependencies(WaiopsPasses WaiopsPassesIncludes)
target_link_libraries(WaiopsPasses PUBLIC WaiopsProgram)
waiops_use_mlir(WaiopsPasses)
