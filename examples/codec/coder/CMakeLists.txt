add_library(WaiopsCodec STATIC
  Codec.cpp
  Model.cpp
  Network.cpp
  Planes.cpp
  Rans.cpp
  Runtime.cpp
  Stream.cpp
  Tables.cpp)
# From the checkout it takes only helpers: files, progress, SHA-256 and Result. Networks run
# through <waiops.h>.
target_link_libraries(WaiopsCodec PUBLIC waiops::waiops WaiopsFiles WaiopsTerminal
                      PRIVATE ${WAIOPS_ZLIB_LIBRARY})
