# Stand-ins that fail plainly, so that the interpreter can be used before these parts exist.
if(NOT TARGET WaiopsRuntime)
  add_library(WaiopsRuntime STATIC NoRuntime.c)
  target_compile_options(WaiopsRuntime PRIVATE -Wno-unused-parameter)
endif()
if(NOT TARGET WaiopsLowering AND NOT WAIOPS_RUNTIME_ONLY)
  add_library(WaiopsLowering STATIC NoLowering.cpp)
  target_link_libraries(WaiopsLowering PUBLIC WaiopsCore)
endif()
