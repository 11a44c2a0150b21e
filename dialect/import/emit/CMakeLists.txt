add_library(WaiopsImportEmit STATIC GraphBuilder.cpp)
target_link_libraries(WaiopsImportEmit PUBLIC WaiopsGraph)
target_compile_options(WaiopsImportEmit PRIVATE -O1)
