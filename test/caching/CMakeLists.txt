add_library(failing-disk MODULE FailingDisk.cpp)
