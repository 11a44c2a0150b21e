add_library(WaiopsRegion STATIC
  Binary.cpp Layout.cpp Ranges.cpp Rebuilder.cpp Rescaling.cpp Scalars.cpp Steps.cpp)
target_link_libraries(WaiopsRegion PUBLIC WaiopsIr)
waiops_use_mlir(WaiopsRegion)
