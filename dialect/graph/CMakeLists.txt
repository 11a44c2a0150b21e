set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json)

add_library(WaiopsGraph STATIC
  Graph.cpp Json.cpp MlirOutline.cpp MlirReader.cpp MlirText.cpp Outline.cpp Reader.cpp
  Safetensors.cpp Writer.cpp)
target_link_libraries(WaiopsGraph PUBLIC WaiopsCheck PRIVATE WaiopsIr Boost::json)
# The files here that include MLIR are built for a short compile, as all such files are.
set_source_files_properties(Graph.cpp MlirReader.cpp
  PROPERTIES COMPILE_OPTIONS "-O1;-Wno-unused-parameter")
