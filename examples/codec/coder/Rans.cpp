#include "examples/codec/coder/Rans.h"

#include <algorithm>

namespace waiops::codec {

/// The state stays from this up to 2^63, and moves to and from the stream 32 bits at a time.
constexpr uint64_t kLeastState = uint64_t{1} << 31;

RansEncoder::RansEncoder() : state(kLeastState) {}

void RansEncoder::push(uint32_t start, uint32_t frequency) {
  if (state >= (kLeastState / kFrequencyTotal << 32) * frequency) {
    words.push_back(uint32_t(state));
    state >>= 32;
  }
  state = state / frequency * kFrequencyTotal + state % frequency + start;
}

void RansEncoder::put(int16_t value, const Table &table) {
  int32_t index = value - table.first;
  if (index < 0 || index >= table.listed()) {
    push(uint16_t(value), 1);
    index = table.listed();
  }
  push(table.starts[index], table.starts[index + 1] - table.starts[index]);
}

Bytes RansEncoder::finish() const {
  Bytes bytes;
  append(bytes, state);
  for (size_t index = words.size(); index-- > 0;)
    append(bytes, words[index]);
  return bytes;
}

RansDecoder::RansDecoder(std::span<const uint8_t> bytes)
    : reader(bytes), state(reader.take<uint64_t>()) {}

void RansDecoder::pop(uint32_t start, uint32_t frequency) {
  state = state / kFrequencyTotal * frequency + state % kFrequencyTotal - start;
  if (state < kLeastState)
    state = state << 32 | reader.take<uint32_t>();
}

int16_t RansDecoder::take(const Table &table) {
  auto next = std::ranges::upper_bound(table.starts, state % kFrequencyTotal);
  pop(next[-1], next[0] - next[-1]);
  if (int64_t index = next - table.starts.begin() - 1; index < table.listed())
    return int16_t(table.first + index);
  auto raw = uint16_t(state % kFrequencyTotal);
  pop(raw, 1);
  return int16_t(raw);
}

bool RansDecoder::finished() const { return state == kLeastState && !overran(); }

} // namespace waiops::codec
