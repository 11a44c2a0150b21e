find_package(FlatBuffers REQUIRED)
find_package(Threads REQUIRED)
find_library(WAIOPS_ZSTD_LIBRARY libzstd.a REQUIRED)

add_custom_command(
  OUTPUT Suite_generated.h
  COMMAND flatbuffers::flatc --cpp --cpp-std c++17 --scoped-enums --no-warnings
          -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Suite.fbs
  DEPENDS Suite.fbs)

add_library(WaiopsConformance STATIC
  Suite_generated.h
  Play.cpp
  Runner.cpp
  SuiteFormat.cpp
  SuiteReader.cpp
  SuiteWriter.cpp
  Tally.cpp
  Vector.cpp
  VectorWriter.cpp)
target_link_libraries(WaiopsConformance PUBLIC WaiopsRun Threads::Threads
                      PRIVATE ${WAIOPS_ZSTD_LIBRARY})

# The parts that need LLVM.
if(NOT WAIOPS_RUNTIME_ONLY)
  add_library(WaiopsConformancePrepare STATIC Prepare.cpp)
  target_link_libraries(WaiopsConformancePrepare PUBLIC WaiopsConformance WaiopsCompiler)
  add_subdirectory(compare)
endif()
