add_library(WaiopsProgram STATIC
  CpuPlans.cpp Edges.cpp Elements.cpp Packing.cpp Program.cpp Reductions.cpp Sum.cpp TiledSum.cpp)
target_link_libraries(WaiopsProgram PUBLIC WaiopsPlan WaiopsRegion)
waiops_use_mlir(WaiopsProgram)
