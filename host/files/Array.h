// A tensor on the host in the element type that it came in, or that suits it best. Internal.
#pragma once

#include "dialect/ops/Interval.h"
#include "runtime/core/Tensor.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

namespace waiops::host {

/// Integer elements in (C, H, W) order. Unlike a Tensor's, they take no more room than they need.
struct Array {
  bool operator==(const Array &) const = default;

  using Elements = std::variant<std::vector<uint8_t>, std::vector<int8_t>, std::vector<uint16_t>,
                                std::vector<int16_t>, std::vector<uint32_t>, std::vector<int32_t>,
                                std::vector<int64_t>>;
  Shape shape;
  Elements elements;

  /// Zeros, in the narrowest type that holds `bound`; unsigned where either would do.
  static Array holding(Interval bound, Shape shape);
  static Array of(Tensor tensor) { return {tensor.shape, std::move(tensor.data)}; }

  /// Calls `function` with the vector of elements.
  decltype(auto) visit(auto &&function) const { return std::visit(function, elements); }
  decltype(auto) visit(auto &&function) { return std::visit(function, elements); }

  size_t elementBytes() const;
  bool isSigned() const;
  std::span<const std::byte> bytes() const;
  std::span<std::byte> bytes();

  /// The least and the greatest element; [0, 0] when there is none.
  Interval range() const;
  Tensor widened() const;
  /// The same values in the type that `holding` picks. They must lie in `bound`.
  Array narrowed(Interval bound) const;
  /// y[c, r, s] = x[c, r mod H, s mod W]. There must be an element to repeat.
  Array repeated(int64_t height, int64_t width) const;
};

/// Real elements in (C, H, W) order.
struct RealArray {
  Shape shape;
  std::vector<double> elements;
};

/// The element type of one of an Array's vectors.
template <class Vector> using ElementOf = typename std::remove_cvref_t<Vector>::value_type;

} // namespace waiops::host
