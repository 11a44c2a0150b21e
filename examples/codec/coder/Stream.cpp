#include "examples/codec/coder/Stream.h"

#include "runtime/core/Text.h"

#include <zlib.h>

namespace waiops::codec {
namespace {

constexpr uint32_t kMagic = 0x43494157; // "WAIC"
constexpr uint8_t kVersion = 1;
constexpr size_t kHeaderBytes = 31, kChecksumBytes = 4;

uint32_t checksumOf(std::span<const uint8_t> bytes) {
  return crc32_z(0, bytes.data(), bytes.size());
}

Failure malformed(const auto &...parts) { return {Code::Malformed, joinText(parts...)}; }

} // namespace

Result<Stream> Stream::parse(std::span<const uint8_t> file) {
  if (ByteReader(file).take<uint32_t>() != kMagic)
    return malformed("it is not a compressed picture: it does not start with WAIC");
  if (file.size() < kHeaderBytes + kChecksumBytes)
    return malformed("the stream is damaged: it ends within its header");
  std::span<const uint8_t> body = file.first(file.size() - kChecksumBytes);
  if (ByteReader(file.last(kChecksumBytes)).take<uint32_t>() != checksumOf(body))
    return malformed("the stream is damaged or cut short: its checksum is wrong");

  ByteReader reader(body.subspan(sizeof kMagic));
  if (auto version = reader.take<uint8_t>(); version != kVersion)
    return Failure{Code::Unsupported, joinText("the stream has version ", version,
                                               ", and this decoder reads ", kVersion)};
  Stream stream;
  Shape &picture = stream.picture;
  picture.channels = reader.take<uint8_t>();
  stream.quality = reader.take<uint8_t>();
  picture.width = reader.take<int32_t>();
  picture.height = reader.take<int32_t>();
  for (uint8_t &byte : stream.model)
    byte = reader.take<uint8_t>();
  stream.payload.assign(reader.rest().begin(), reader.rest().end());

  if (picture.channels != 1 && picture.channels != 3)
    return malformed("the picture has ", picture.channels, " channels, not 1 or 3");
  if (picture.width < 1 || picture.height < 1)
    return malformed("the picture's sides are not from 1 to ", INT32_MAX);
  if (stream.payload.size() < stream.leastPayloadBytes())
    return malformed("the stream is too short for a picture ", picture.width, " wide and ",
                     picture.height, " high");
  return stream;
}

Bytes Stream::serialise() const {
  Bytes file;
  append(file, kMagic);
  append(file, kVersion);
  append(file, uint8_t(picture.channels));
  append(file, uint8_t(quality));
  append(file, int32_t(picture.width));
  append(file, int32_t(picture.height));
  file.insert(file.end(), model.begin(), model.end());
  file.insert(file.end(), payload.begin(), payload.end());
  append(file, checksumOf(file));
  return file;
}

} // namespace waiops::codec
