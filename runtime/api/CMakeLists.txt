add_library(WaiopsRuntime STATIC
  BandChoice.cpp
  BandedDecode.cpp
  Boundary.cpp
  DeviceApi.cpp
  DeviceTensor.cpp
  Model.cpp
  ModelApi.cpp
  Session.cpp
  SessionApi.cpp
  SessionBands.cpp
  SessionState.cpp
  TensorApi.cpp)
target_include_directories(WaiopsRuntime PUBLIC ../include)
target_link_libraries(WaiopsRuntime PUBLIC WaiopsCore PRIVATE WaiopsCpu WaiopsVulkan)
set_source_files_properties(Boundary.cpp PROPERTIES
                            COMPILE_DEFINITIONS WAIOPS_VERSION="${PROJECT_VERSION}")
