add_library(WaiopsCodecProgram STATIC PictureFile.cpp Program.cpp)
target_link_libraries(WaiopsCodecProgram PUBLIC WaiopsCodec)

add_executable(waiops-codec-run waiops-codec-run.cpp)
target_link_libraries(waiops-codec-run PRIVATE WaiopsCodecProgram)

add_executable(waiops-codec waiops-codec.cpp)
target_link_libraries(waiops-codec PRIVATE WaiopsCodecProgram WaiopsCommands WaiopsCompiler)
target_link_options(waiops-codec PRIVATE LINKER:--build-id=sha1) # the cache's key
