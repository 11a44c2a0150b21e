add_library(WaiopsCompiler STATIC
  BuildIdentity.cpp
  BundleCache.cpp
  Compiler.cpp
  InterpreterModel.cpp
  KernelFiles.cpp)
target_link_libraries(WaiopsCompiler PUBLIC WaiopsRun WaiopsGraph WaiopsInterpreter WaiopsLowering)
