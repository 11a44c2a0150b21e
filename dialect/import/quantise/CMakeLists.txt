add_library(WaiopsImportQuantise STATIC
  Elementwise.cpp
  Encodings.cpp
  ExactForms.cpp
  ExactRounding.cpp
  Grid.cpp
  Measure.cpp
  Operators.cpp
  Quantiser.cpp
  Rounding.cpp
  Scaled.cpp
  Statistics.cpp
  Weights.cpp
  Widths.cpp)
target_link_libraries(WaiopsImportQuantise PUBLIC WaiopsImportEmit WaiopsImportReal
                      PRIVATE WaiopsInterpreter)
set_source_files_properties(ExactForms.cpp ExactRounding.cpp PROPERTIES COMPILE_OPTIONS -O1)
