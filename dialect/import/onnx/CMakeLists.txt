find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)

add_library(WaiopsImportOnnx STATIC
  Constant.cpp
  Folding.cpp
  Model.cpp
  Moves.cpp
  Pointwise.cpp
  Products.cpp
  Quantised.cpp
  Reader.cpp
  Reductions.cpp
  View.cpp
  Windows.cpp)
target_link_libraries(WaiopsImportOnnx PUBLIC WaiopsImportReal PRIVATE onnx_proto)
target_compile_options(WaiopsImportOnnx PRIVATE -O0) # only the loops over weights need more
set_source_files_properties(Constant.cpp PROPERTIES COMPILE_OPTIONS -O1)
