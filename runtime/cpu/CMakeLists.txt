find_package(Threads REQUIRED)
add_library(WaiopsCpu STATIC
  CpuBackend.cpp Executor.cpp Memory.cpp Processor.cpp Program.cpp Pulse.cpp ThreadPool.cpp)
target_link_libraries(WaiopsCpu PUBLIC WaiopsCore PRIVATE Threads::Threads)
