// Little-endian integers in files. Internal to the example.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace waiops::codec {

using Bytes = std::vector<uint8_t>;

template <class T> void append(Bytes &bytes, T value) {
  for (size_t index = 0; index < sizeof(T); ++index)
    bytes.push_back(uint8_t(uint64_t(value) >> (8 * index)));
}

/// Gives zeros past the end and remembers it, so that a parser checks once and not at each field.
class ByteReader {
public:
  explicit ByteReader(std::span<const uint8_t> bytes) : unread(bytes) {}

  template <class T> T take() {
    if (unread.size() < sizeof(T)) {
      pastEnd = true;
      return 0;
    }
    uint64_t value = 0;
    for (size_t index = 0; index < sizeof(T); ++index)
      value |= uint64_t(unread[index]) << (8 * index);
    unread = unread.subspan(sizeof(T));
    return T(value);
  }

  std::span<const uint8_t> rest() const { return unread; }
  bool overran() const { return pastEnd; }

private:
  std::span<const uint8_t> unread;
  bool pastEnd = false;
};

} // namespace waiops::codec
