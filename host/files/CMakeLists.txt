# Static, so that waiops-run can be carried to a bare machine.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json)
find_library(WAIOPS_LIBJPEG_LIBRARY libjpeg.a REQUIRED)
find_library(WAIOPS_PNG_LIBRARY libpng.a REQUIRED)
find_library(WAIOPS_ZLIB_LIBRARY libz.a REQUIRED)

add_library(WaiopsFiles STATIC
  Array.cpp
  ArrayLayout.cpp
  InflatedSize.cpp
  InputReader.cpp
  Jpeg.cpp
  JpegCoefficients.cpp
  JpegMarkers.cpp
  Json.cpp
  JsonTensor.cpp
  Npy.cpp
  NpyHeader.cpp
  OutputWriter.cpp
  Overwrites.cpp
  Paths.cpp
  Picture.cpp
  Png.cpp
  PngChunks.cpp
  Quantisation.cpp
  Source.cpp
  StagedFiles.cpp
  TensorFile.cpp
  Text.cpp
  Y4m.cpp)
target_link_libraries(WaiopsFiles PUBLIC WaiopsCore Boost::json
                      PRIVATE ${WAIOPS_LIBJPEG_LIBRARY} ${WAIOPS_PNG_LIBRARY} ${WAIOPS_ZLIB_LIBRARY})
