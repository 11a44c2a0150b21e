# What a program needs around the runtime's C API: files, the choice of a device, and the compiler.
add_subdirectory(files)
add_subdirectory(run)
add_subdirectory(terminal)
if(NOT WAIOPS_RUNTIME_ONLY)
  add_subdirectory(compiler)
endif()
