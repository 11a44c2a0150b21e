find_package(FlatBuffers REQUIRED)
add_custom_command(
  OUTPUT Bundle_generated.h
  COMMAND flatbuffers::flatc --cpp --cpp-std c++17 --scoped-enums --gen-object-api --no-warnings
          -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Bundle.fbs
  DEPENDS Bundle.fbs)

add_library(WaiopsCore STATIC Bundle_generated.h Status.cpp)
