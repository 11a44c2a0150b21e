find_package(Eigen3 3.4 CONFIG REQUIRED)

add_library(WaiopsImportReal STATIC
  Convolution.cpp
  Evaluate.cpp
  Matrices.cpp
  Network.cpp
  Simplify.cpp)
target_link_libraries(WaiopsImportReal PUBLIC WaiopsCore PRIVATE Eigen3::Eigen)
set_source_files_properties(Matrices.cpp PROPERTIES COMPILE_DEFINITIONS EIGEN_NO_DEBUG)
