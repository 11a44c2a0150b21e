// A list of integers that belongs to an operator, such as its weights. Internal.
#pragma once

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
      : bytes(reinterpret_cast<const char *>(values.data())), count(int64_t(values.size())) {}
  Constants(const char *bytes, int64_t count, int elementBytes, std::string_view resource)
      : bytes(bytes), count(count), width(elementBytes), resourceName(resource) {}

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

private:
  template <class T> int64_t load(int64_t index) const {
    T value;
    std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
    return value;
  }

  const char *bytes = nullptr;
  int64_t count = 0;
  int width = 8;
  std::string_view resourceName;
};

} // namespace waiops::ops
