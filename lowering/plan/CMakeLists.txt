# The shipped tile table, as a string literal.
file(READ ShippedTiles.json table)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ShippedTiles.json)
file(CONFIGURE OUTPUT ShippedTiles.inc CONTENT "R\"json(@table@)json\"\n" @ONLY)

add_library(WaiopsPlan STATIC Blocking.cpp Phases.cpp TileCost.cpp Tiling.cpp)
target_link_libraries(WaiopsPlan PUBLIC WaiopsCore)
