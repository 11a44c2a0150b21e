// One tensor held against the one that was expected. Internal.
#pragma once

#include "host/files/Array.h"

#include <string>

namespace waiops::compare {

using Elements = std::variant<host::Array, host::RealArray>;

Shape shapeOf(const Elements &elements);

/// Each channel as rows of aligned numbers, under a heading that starts with `name`.
std::string textOf(const std::string &name, const Elements &elements);

/// An element agrees if it is within either bound.
struct Tolerance {
  double absolute = 0;
  double relative = 0; ///< To the expected value.
  /// The expected values were rounded to float32, and can come no closer than that.
  bool float32 = false;
};

struct Comparison {
  /// The two must have one shape.
  Comparison(Elements expected, Elements actual, Tolerance tolerance = {});

  /// The count, and the first and the worst elements; or, if none differs, the greatest error.
  std::string describe() const;

  Elements expected, actual;
  /// For each element: how far it is off if it differs, and else 0.
  std::vector<float> errors;
  int64_t count = 0, first = 0, worst = 0;
  /// That of the worst element; if none differs, the greatest that was tolerated.
  long double greatestError = 0;
};

} // namespace waiops::compare
