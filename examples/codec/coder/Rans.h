// An entropy coder: range asymmetric numeral systems, with integer tables. Internal to the example.
#pragma once

#include "examples/codec/coder/Bytes.h"

namespace waiops::codec {

constexpr uint32_t kFrequencyTotal = 1 << 16;

/// A distribution over all 16-bit values. Those that it does not list share an escape.
struct Table {
  int32_t first = 0; ///< The least listed value.
  /// Where each listed value's slots start, then the escape's, and then kFrequencyTotal. It rises.
  std::vector<uint32_t> starts;

  int32_t listed() const { return int32_t(starts.size()) - 2; }
};

/// The coder is a stack, so values are put in the reverse of the order in which they will be taken.
class RansEncoder {
public:
  RansEncoder();
  void put(int16_t value, const Table &table);
  Bytes finish() const;

private:
  void push(uint32_t start, uint32_t frequency);

  uint64_t state;
  std::vector<uint32_t> words;
};

/// Any bytes are safe to decode, and each value takes a bounded time.
class RansDecoder {
public:
  explicit RansDecoder(std::span<const uint8_t> bytes);
  int16_t take(const Table &table);

  bool overran() const { return reader.overran(); }
  /// Whether the state is back where the encoder's began. Having lost step, it almost never is.
  bool finished() const;
  std::span<const uint8_t> rest() const { return reader.rest(); }

private:
  void pop(uint32_t start, uint32_t frequency);

  ByteReader reader;
  uint64_t state;
};

} // namespace waiops::codec
