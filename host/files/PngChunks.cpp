#include "host/files/PngChunks.h"

#include "host/files/InflatedSize.h"
#include "runtime/core/Text.h"

#define ZLIB_CONST
#include <png.h>
#include <zlib.h>

#include <algorithm>

namespace waiops::host {
namespace {

constexpr const char *kTooFewRows = "Not enough image data";
/// Data that is compressed no more than this is not worth measuring first.
constexpr uint64_t kQuickToInflate = 16;

const Bytef *bytesOf(std::string_view text) { return reinterpret_cast<const Bytef *>(text.data()); }

bool isLetter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

class Inflater {
public:
  explicit Inflater(std::string_view data) : state(inflateInit(&stream)) {
    stream.next_in = bytesOf(data);
    stream.avail_in = data.size();
  }
  Inflater(const Inflater &) = delete;
  Inflater &operator=(const Inflater &) = delete;
  ~Inflater() { inflateEnd(&stream); }

  /// Up to `most` more bytes. There are none once the stream has ended, run out or proved damaged.
  std::span<const Bytef> next(uint64_t most) {
    stream.next_out = window.data();
    stream.avail_out = std::min<uint64_t>(most, window.size());
    if (state == Z_OK)
      state = inflate(&stream, Z_NO_FLUSH);
    return {window.data(), stream.next_out};
  }

  uint64_t bytesTaken() const { return stream.total_in; }
  bool ranOut() const { return state == Z_BUF_ERROR; }
  /// Null unless the stream is damaged.
  const char *damage() const { return stream.msg; }

private:
  std::vector<Bytef> window = std::vector<Bytef>(size_t{1} << 18);
  z_stream stream = {};
  int state;
};

} // namespace

Failure unsoundPng(std::string_view why) {
  return {Code::File, joinText("it is not a sound PNG file: ", why)};
}

Result<std::vector<std::string_view>> readPngChunks(std::string_view file) {
  constexpr size_t kSignatureBytes = 8, kFrameBytes = 12; // a length, a type and a CRC
  std::vector<std::string_view> pieces;
  bool rowsHaveEnded = false;
  for (std::string_view rest = file.substr(kSignatureBytes), type; type != "IEND";) {
    size_t length = rest.size() < kFrameBytes ? 0 : png_get_uint_32(bytesOf(rest));
    if (kFrameBytes + length > rest.size())
      return unsoundPng("it ends early");
    type = rest.substr(4, 4);
    if (!std::ranges::all_of(type, isLetter) || (type == "IHDR" && !pieces.empty()))
      return unsoundPng("a chunk has a wrong type");
    // A chunk whose type starts in lower case can be done without.
    if (type[0] <= 'Z' &&
        crc32_z(0, bytesOf(type), 4 + length) != png_get_uint_32(bytesOf(rest) + 8 + length))
      return unsoundPng(joinText(type, ": CRC error"));
    rowsHaveEnded |= type != "IDAT" && !pieces.empty();
    if (type == "IDAT" && !rowsHaveEnded)
      pieces.push_back(rest.substr(8, length));
    rest.remove_prefix(kFrameBytes + length);
  }
  return pieces;
}

Status checkPngRows(std::span<const std::string_view> pieces, std::span<const PngRows> passes) {
  std::string data;
  for (std::string_view piece : pieces)
    data += piece;
  uint64_t promised = 0;
  for (PngRows rows : passes)
    promised += rows.count * rows.bytesEach;
  if (promised / kQuickToInflate > data.size())
    if (uint64_t found = inflatedSize(data); found < promised)
      return unsoundPng(joinText(kTooFewRows, ": ", found, " of ", promised, " bytes"));

  Inflater inflater(data);
  for (PngRows rows : passes)
    for (uint64_t done = 0, filter = 0, all = rows.count * rows.bytesEach; done < all;) {
      std::span<const Bytef> bytes = inflater.next(all - done);
      if (bytes.empty() || inflater.damage())
        return unsoundPng(inflater.damage() ? inflater.damage() : kTooFewRows);
      for (; filter < done + bytes.size(); filter += rows.bytesEach)
        if (bytes[filter - done] >= PNG_FILTER_VALUE_LAST)
          return unsoundPng("a row has an unknown filter");
      done += bytes.size();
    }
  uint64_t most = inflater.bytesTaken() + allowanceAtLastRow(passes.back().bytesEach);
  while (!inflater.next(UINT64_MAX).empty())
    if (inflater.bytesTaken() > most)
      return unsoundPng(kSurplusRows);
  return inflater.ranOut() ? unsoundPng(kTooFewRows) : ok();
}

} // namespace waiops::host
