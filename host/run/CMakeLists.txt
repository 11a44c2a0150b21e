add_library(WaiopsRun STATIC
  Arguments.cpp
  Benchmark.cpp
  BundleModel.cpp
  Device.cpp
  Fallback.cpp
  FrameFiles.cpp
  InputFiles.cpp
  Interface.cpp
  Model.cpp
  ModelLoader.cpp
  Playback.cpp)
target_link_libraries(WaiopsRun PUBLIC WaiopsFiles WaiopsTerminal PRIVATE WaiopsRuntime)
