set(hot Statistics.cpp Weights.cpp)
set(cold Elementwise.cpp ExactRounding.cpp Grid.cpp Measure.cpp Quantiser.cpp Scaled.cpp Widths.cpp)
add_library(WaiopsImportQuantise STATIC ${hot} ${cold})
target_link_libraries(WaiopsImportQuantise PUBLIC WaiopsImportEmit WaiopsImportReal
                      PRIVATE WaiopsInterpreter)
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS -O0)
