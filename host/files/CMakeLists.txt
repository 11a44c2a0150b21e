# Static, so that waiops-run can be carried to a bare machine.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json)
find_library(WAIOPS_PNG_LIBRARY libpng.a REQUIRED)
find_library(WAIOPS_ZLIB_LIBRARY libz.a REQUIRED)

add_library(WaiopsFiles STATIC
  Array.cpp
  Json.cpp
  Npy.cpp
  Overwrites.cpp
  Paths.cpp
  Png.cpp
  Quantisation.cpp
  StagedFiles.cpp
  TensorFile.cpp
  Text.cpp)
target_link_libraries(WaiopsFiles PUBLIC WaiopsCore Boost::json
                      PRIVATE ${WAIOPS_PNG_LIBRARY} ${WAIOPS_ZLIB_LIBRARY})
