// The real values that an imported graph's inputs and outputs stand for. Internal.
#pragma once

#include "host/files/Array.h"
#include "runtime/core/Status.h"

#include <optional>
#include <string_view>

namespace waiops::host {

/// The real value of `q` is (q - zero) · scale.
struct Quantisation {
  double scale = 1;
  int64_t zero = 0;

  struct Step {
    int64_t value;
    bool clamped;
  };
  struct Quantised {
    Array array;
    int64_t clamped = 0; ///< How many elements lay outside the bound.
  };

  /// Divides in double precision, rounds ties to even and clamps. It takes no NaN.
  Step quantise(double real, Interval bound) const;
  /// Likewise, and a NaN is an error.
  Result<Quantised> quantise(const RealArray &reals, Interval bound) const;
  RealArray dequantise(const Array &array) const;
};

/// What `meta.io.NAME` says, if anything. `meta` is a JSON object, or empty.
Result<std::optional<Quantisation>> quantisationOf(std::string_view meta, std::string_view name);

} // namespace waiops::host
