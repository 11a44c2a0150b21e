add_library(WaiopsImportTosa STATIC Elementwise.cpp Parser.cpp Rules.cpp Tensors.cpp)
target_link_libraries(WaiopsImportTosa PUBLIC WaiopsImportOnnx PRIVATE WaiopsImportEmit WaiopsMlir)
target_compile_options(WaiopsImportTosa PRIVATE -O0 -Wno-unused-parameter)
