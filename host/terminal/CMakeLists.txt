find_package(Threads REQUIRED)
add_library(WaiopsTerminal STATIC Activity.cpp Watch.cpp)
target_link_libraries(WaiopsTerminal PRIVATE WaiopsCore Threads::Threads)
