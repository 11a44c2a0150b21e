find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)

add_library(WaiopsImportOnnx STATIC
  Budget.cpp
  Call.cpp
  Constant.cpp
  ExternalData.cpp
  Folding.cpp
  Model.cpp
  Moves.cpp
  Outline.cpp
  Pointwise.cpp
  Products.cpp
  Quantised.cpp
  Reader.cpp
  Reductions.cpp
  Resize.cpp
  Tables.cpp
  View.cpp
  Windows.cpp)
target_link_libraries(WaiopsImportOnnx PUBLIC WaiopsImportReal
                      PRIVATE WaiopsFiles WaiopsImportEmit onnx_proto)
target_compile_options(WaiopsImportOnnx PRIVATE -O0) # a rule runs once for each node
# These loop over a file's bytes and its weights, or serve every node.
set_source_files_properties(Call.cpp Constant.cpp Folding.cpp Model.cpp Outline.cpp Reader.cpp
                            View.cpp PROPERTIES COMPILE_OPTIONS -O1)
