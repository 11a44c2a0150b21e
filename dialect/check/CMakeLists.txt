find_package(Boost 1.81 CONFIG REQUIRED)

add_library(WaiopsCheck STATIC
  Bounds.cpp
  Certify.cpp
  FieldRanges.cpp
  GraphRules.cpp
  ProductSums.cpp
  Proof.cpp
  Refusal.cpp
  Rows.cpp
  Schedule.cpp
  Walk.cpp
  WideBounds.cpp)
target_link_libraries(WaiopsCheck PUBLIC WaiopsOps PRIVATE Boost::headers)
# It runs only where 64 bits did not do, which is on the way to a refusal.
set_source_files_properties(WideBounds.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fno-inline-functions")
