# Everything is linked statically or inlined, so that a program can be carried to a bare machine.
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(FlatBuffers REQUIRED)
find_library(WAIOPS_CRYPTO_LIBRARY libcrypto.a REQUIRED)
find_path(WAIOPS_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_custom_command(
  OUTPUT Bundle_generated.h
  COMMAND flatbuffers::flatc --cpp --cpp-std c++17 --scoped-enums --gen-object-api --no-warnings
          -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Bundle.fbs
  DEPENDS Bundle.fbs)

add_library(WaiopsCore STATIC
  Bundle_generated.h
  BandObstacle.cpp
  Bands.cpp
  Bundle.cpp
  BundleVerifier.cpp
  CacheFolder.cpp
  Checksum.cpp
  Conversion.cpp
  Digest.cpp
  Expression.cpp
  File.cpp
  HostLimits.cpp
  HostView.cpp
  Interruption.cpp
  JsonLibrary.cpp
  JsonLimits.cpp
  KnownAnswer.cpp
  Plan.cpp
  Routes.cpp
  Signature.cpp
  Status.cpp
  Target.cpp
  TileTable.cpp)
target_include_directories(WaiopsCore SYSTEM PRIVATE ${WAIOPS_XXHASH_INCLUDE_DIR})
target_link_libraries(WaiopsCore PRIVATE Boost::headers ${WAIOPS_CRYPTO_LIBRARY})
