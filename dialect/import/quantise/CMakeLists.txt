add_library(WaiopsImportQuantise STATIC
  Elementwise.cpp
  Encodings.cpp
  ExactRounding.cpp
  Grid.cpp
  Measure.cpp
  Quantiser.cpp
  Scaled.cpp
  Statistics.cpp
  Weights.cpp
  Widths.cpp)
target_link_libraries(WaiopsImportQuantise PUBLIC WaiopsImportEmit WaiopsImportReal
                      PRIVATE WaiopsInterpreter)
