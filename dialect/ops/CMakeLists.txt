add_library(WaiopsOps STATIC Operator.cpp)
target_link_libraries(WaiopsOps PUBLIC WaiopsCore)
