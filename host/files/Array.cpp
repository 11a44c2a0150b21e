#include "host/files/Array.h"

#include <algorithm>

namespace waiops::host {
namespace {

/// Array::Elements lists its types narrowest first.
template <size_t Index = 0> Array::Elements firstThatHolds(Interval bound, size_t count) {
  using Vector = std::variant_alternative_t<Index, Array::Elements>;
  if constexpr (Index + 1 < std::variant_size_v<Array::Elements>)
    if (!Interval::of<ElementOf<Vector>>().contains(bound))
      return firstThatHolds<Index + 1>(bound, count);
  return Vector(count);
}

} // namespace

Array Array::holding(Interval bound, Shape shape) {
  return {shape, firstThatHolds(bound, shape.elements())};
}

size_t Array::elementBytes() const {
  return visit([](const auto &values) { return sizeof(values[0]); });
}

bool Array::isSigned() const {
  return visit([](const auto &values) { return std::is_signed_v<ElementOf<decltype(values)>>; });
}

std::span<const std::byte> Array::bytes() const {
  return visit([](const auto &values) { return std::as_bytes(std::span(values)); });
}

std::span<std::byte> Array::bytes() {
  return visit([](auto &values) { return std::as_writable_bytes(std::span(values)); });
}

Interval Array::range() const {
  return visit([](const auto &values) {
    if (values.empty())
      return Interval{};
    auto [least, greatest] = std::minmax_element(values.begin(), values.end());
    return Interval{*least, *greatest};
  });
}

Tensor Array::widened() const {
  return visit([&](const auto &values) { return Tensor{shape, {values.begin(), values.end()}}; });
}

Array Array::narrowed(Interval bound) const {
  Array result = holding(bound, shape);
  std::visit([](const auto &from, auto &to) { std::copy(from.begin(), from.end(), to.begin()); },
             elements, result.elements);
  return result;
}

Array Array::repeated(int64_t height, int64_t width) const {
  Shape larger{shape.channels, height, width};
  return visit([&](const auto &from) {
    std::remove_cvref_t<decltype(from)> to(larger.elements());
    size_t next = 0;
    for (int64_t channel = 0; channel < shape.channels; ++channel)
      for (int64_t row = 0; row < height; ++row) {
        int64_t start = (channel * shape.height + row % shape.height) * shape.width;
        for (int64_t column = 0; column < width; ++column)
          to[next++] = from[start + column % shape.width];
      }
    return Array{larger, std::move(to)};
  });
}

} // namespace waiops::host
