add_subdirectory(ops)
add_subdirectory(check)
add_subdirectory(ir)
