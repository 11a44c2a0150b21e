#include "host/files/InflatedSize.h"

#include <algorithm>
#include <array>
#include <span>

// The format is RFC 1951's.
namespace waiops::host {
namespace {

constexpr unsigned kEndOfBlock = 256, kLongestMatch = 285, kLiteralCodes = 288, kDistanceCodes = 32;

/// Lowest bit first. Past the end, it gives zeros.
struct Bits {
  unsigned take(unsigned count) {
    unsigned value = 0;
    for (unsigned index = 0; index < count; ++index, ++position)
      if (position / 8 < bytes.size())
        value |= (static_cast<uint8_t>(bytes[position / 8]) >> position % 8 & 1) << index;
    return value;
  }
  bool isSpent() const { return position > 8 * bytes.size(); }
  void giveUp() { position = 8 * bytes.size() + 1; }

  std::string_view bytes;
  uint64_t position = 0;
};

/// A canonical Huffman code, from each symbol's length.
class Code {
public:
  explicit Code(std::span<const uint8_t> lengths) {
    for (uint8_t length : lengths)
      counts[length] += length > 0;
    std::array<uint16_t, 16> next = {};
    for (size_t length = 1; length < next.size(); ++length)
      next[length] = next[length - 1] + counts[length - 1];
    for (size_t symbol = 0; symbol < lengths.size(); ++symbol)
      if (lengths[symbol] > 0)
        symbols[next[lengths[symbol]]++] = symbol;
  }

  unsigned read(Bits &bits) const {
    // `rank` is among the words of this length, and `shorter` counts the symbols before them.
    for (unsigned length = 1, rank = 0, shorter = 0; length < counts.size(); ++length) {
      rank = 2 * rank + bits.take(1);
      if (rank < counts[length])
        return symbols[shorter + rank];
      rank -= counts[length];
      shorter += counts[length];
    }
    bits.giveUp();
    return 0;
  }

private:
  std::array<uint16_t, 16> counts = {};
  std::array<uint16_t, kLiteralCodes> symbols = {};
};

struct Codes {
  Code literals, distances;
};

Codes fixedCodes() {
  std::array<uint8_t, kLiteralCodes> literals = {};
  for (size_t symbol = 0; symbol < literals.size(); ++symbol)
    literals[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
  std::array<uint8_t, kDistanceCodes> distances = {};
  distances.fill(5);
  return {Code(literals), Code(distances)};
}

Codes readCodes(Bits &bits) {
  constexpr uint8_t kOrder[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  size_t literals = 257 + bits.take(5), distances = 1 + bits.take(5), given = 4 + bits.take(4);
  std::array<uint8_t, std::size(kOrder)> ofLengths = {};
  for (uint8_t symbol : std::span(kOrder, given))
    ofLengths[symbol] = bits.take(3);
  Code code(ofLengths);
  std::array<uint8_t, kLiteralCodes + kDistanceCodes> lengths = {};
  for (size_t done = 0; done < literals + distances && !bits.isSpent();) {
    unsigned symbol = code.read(bits);
    size_t run = symbol < 16 ? 1 : symbol < 18 ? 3 + bits.take(symbol - 14) : 11 + bits.take(7);
    uint8_t length = symbol < 16 ? symbol : symbol == 16 && done > 0 ? lengths[done - 1] : 0;
    run = std::min(run, lengths.size() - done);
    std::fill_n(lengths.begin() + done, run, length);
    done += run;
  }
  return {Code(std::span(lengths).first(literals)),
          Code(std::span(lengths).subspan(literals, distances))};
}

uint64_t sizeOfBlock(Bits &bits, const Codes &codes) {
  uint64_t size = 0;
  for (unsigned symbol = 0;
       !bits.isSpent() && (symbol = codes.literals.read(bits)) != kEndOfBlock;) {
    if (symbol < kEndOfBlock) {
      ++size;
      continue;
    }
    unsigned step = symbol - kEndOfBlock - 1, extra = step / 4 - 1;
    size += symbol >= kLongestMatch ? 258
            : step < 8              ? 3 + step
                                    : 3 + ((4 + step % 4) << extra) + bits.take(extra);
    bits.position += std::max(codes.distances.read(bits) / 2, 1U) - 1;
  }
  return size;
}

uint64_t sizeOfStoredBlock(Bits &bits) {
  bits.position = (bits.position + 7) / 8 * 8;
  uint64_t size = bits.take(16);
  bits.position += 16 + 8 * size;
  return size;
}

} // namespace

uint64_t inflatedSize(std::string_view stream) {
  constexpr unsigned kStored = 0, kFixed = 1, kDynamic = 2;
  Bits bits{stream, 16}; // after zlib's header
  Codes fixed = fixedCodes();
  uint64_t size = 0;
  for (bool isLast = false; !isLast && !bits.isSpent();) {
    isLast = bits.take(1) == 1;
    unsigned kind = bits.take(2);
    if (kind == kStored)
      size += sizeOfStoredBlock(bits);
    else if (kind == kFixed)
      size += sizeOfBlock(bits, fixed);
    else if (kind == kDynamic)
      size += sizeOfBlock(bits, readCodes(bits));
    else
      break;
  }
  return size;
}

} // namespace waiops::host
