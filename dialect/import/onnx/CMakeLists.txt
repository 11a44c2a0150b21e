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
  Resize.cpp
  Tables.cpp
  View.cpp
  Windows.cpp)
target_link_libraries(WaiopsImportOnnx PUBLIC WaiopsImportReal PRIVATE WaiopsImportEmit onnx_proto)
target_compile_options(WaiopsImportOnnx PRIVATE -O0) # a rule runs once for each node
set_source_files_properties(Constant.cpp PROPERTIES COMPILE_OPTIONS -O1) # loops over weights
