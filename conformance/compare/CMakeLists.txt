add_library(WaiopsCompare STATIC
  ArgumentMaker.cpp
  ChannelCut.cpp
  Comparison.cpp
  Dump.cpp
  ExpectedFiles.cpp
  Extremes.cpp
  Geometry.cpp
  Recording.cpp
  Reduction.cpp
  Runner.cpp
  Shrink.cpp
  Specimen.cpp
  Subgraph.cpp
  Trace.cpp)
target_link_libraries(WaiopsCompare PUBLIC WaiopsConformancePrepare)
# Its time goes to the compiler, the interpreter and the device.
target_compile_options(WaiopsCompare PRIVATE -O1)
