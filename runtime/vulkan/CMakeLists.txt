# Only Vulkan's headers are needed here: the loader is opened at run time.
find_path(WAIOPS_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ${WAIOPS_VULKAN_PREFIX}/include
          NO_CACHE REQUIRED)
add_library(WaiopsVulkanHeaders INTERFACE)
target_include_directories(WaiopsVulkanHeaders SYSTEM INTERFACE ${WAIOPS_VULKAN_INCLUDE_DIR})

find_package(Threads REQUIRED)
add_library(WaiopsVulkan STATIC
  Capabilities.cpp
  ConversionKernel.cpp
  Device.cpp
  Executor.cpp
  FirstWorkgroup.cpp
  Functions.cpp
  Instance.cpp
  LoopGuard.cpp
  Memory.cpp
  Pace.cpp
  PipelineCache.cpp
  Pipelines.cpp
  Policy.cpp
  Profiler.cpp
  Program.cpp
  Quirks.cpp
  Relay.cpp
  SpirvWriter.cpp
  Submission.cpp
  Transfers.cpp
  VulkanBackend.cpp)
target_link_libraries(WaiopsVulkan PUBLIC WaiopsCore
                      PRIVATE WaiopsVulkanHeaders Threads::Threads ${CMAKE_DL_LIBS})
