add_library(WaiopsImportTosa STATIC
  Check.cpp
  Elementwise.cpp
  Evaluate.cpp
  EvaluateElementwise.cpp
  HexLists.cpp
  Parser.cpp
  Rules.cpp
  Tensors.cpp
  Trial.cpp)
target_link_libraries(WaiopsImportTosa PUBLIC WaiopsImportOnnx
                      PRIVATE WaiopsImportEmit WaiopsInterpreter WaiopsMlir)
target_compile_options(WaiopsImportTosa PRIVATE -O0 -Wno-unused-parameter)
# These loop over elements.
set_source_files_properties(Check.cpp Evaluate.cpp EvaluateElementwise.cpp PROPERTIES
                            COMPILE_OPTIONS -O1)
set_source_files_properties(HexLists.cpp PROPERTIES COMPILE_OPTIONS -O2)
