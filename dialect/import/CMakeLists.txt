foreach(folder emit real onnx tosa quantise)
  add_subdirectory(${folder})
endforeach()

find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_library(WAIOPS_ZIP_LIBRARY zip REQUIRED)

add_library(WaiopsImport STATIC Import.cpp Probes.cpp Report.cpp Samples.cpp)
target_link_libraries(WaiopsImport PUBLIC WaiopsImportQuantise
                      PRIVATE WaiopsImportTosa WaiopsFiles OpenSSL::Crypto ${WAIOPS_ZIP_LIBRARY})
