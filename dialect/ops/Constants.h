// A list of integers that belongs to an operator, such as its weights. Internal.
#pragma once

#include "dialect/ops/Interval.h"

#include <bit>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace waiops::ops {

/// A view of signed integers of one width. The IR owns the bytes.
class Constants {
public:
  Constants() = default;
  Constants(std::span<const int64_t> values)
      : Constants(reinterpret_cast<const char *>(values.data()), int64_t(values.size()), 8, {}) {}
  Constants(const char *bytes, int64_t count, int elementBytes, std::string_view resource)
      : bytes(bytes), count(count), width(elementBytes), strideBytes(elementBytes), present(true),
        resourceName(resource) {}

  /// `count` times the one element at `bytes`.
  static Constants splat(const char *bytes, int64_t count, int elementBytes) {
    Constants list(bytes, count, elementBytes, {});
    list.strideBytes = 0;
    return list;
  }

  /// Whether the field was written at all. In a loaded graph, only an absent list is empty.
  bool given() const { return present; }
  int64_t size() const { return count; }
  bool empty() const { return count == 0; }
  int elementBytes() const { return width; }
  /// The name of the `dense_resource` that holds the list; empty when it is written inline.
  std::string_view resource() const { return resourceName; }

  int64_t operator[](int64_t index) const {
    assert(index >= 0 && index < count);
    switch (width) {
    case 1:
      return load<int8_t>(index);
    case 2:
      return load<int16_t>(index);
    case 4:
      return load<int32_t>(index);
    default:
      return load<int64_t>(index);
    }
  }

  /// The smallest interval that holds every entry; [0, 0] if there is none.
  Interval range() const {
    Interval all = empty() ? Interval{} : Interval{(*this)[0], (*this)[0]};
    for (int64_t index = 1; index < count; ++index) {
      int64_t entry = (*this)[index];
      all = hull(all, {entry, entry});
    }
    return all;
  }
  Interval hullWithZero() const { return hull(range(), {}); }

  /// The fewest bytes, of 1, 2, 4 or 8, that hold each entry.
  int narrowestBytes() const {
    Interval all = range();
    if (Interval::of<int8_t>().contains(all))
      return 1;
    if (Interval::of<int16_t>().contains(all))
      return 2;
    return all.fits32() ? 4 : 8;
  }

  /// Writes each entry as `elementBytes` little-endian bytes, which must hold it.
  void copyTo(char *target, int elementBytes) const {
    static_assert(std::endian::native == std::endian::little);
    for (int64_t index = 0; index < count; ++index) {
      int64_t entry = (*this)[index];
      std::memcpy(target + index * elementBytes, &entry, elementBytes);
    }
  }

private:
  template <class T> int64_t load(int64_t index) const {
    T value;
    std::memcpy(&value, bytes + index * strideBytes, sizeof(T));
    return value;
  }

  const char *bytes = nullptr;
  int64_t count = 0;
  int width = 8, strideBytes = 8;
  bool present = false;
  std::string_view resourceName;
};

} // namespace waiops::ops
