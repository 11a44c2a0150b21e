#include "examples/codec/program/PictureFile.h"

#include "host/files/Png.h"
#include "runtime/core/Digest.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops::codec {

static std::vector<uint8_t> samplesOf(const Planes &picture) {
  return {picture.values.begin(), picture.values.end()};
}

Result<Planes> pictureFromPng(std::span<const uint8_t> file, int64_t maxPixels) {
  Result<host::Array> png = host::decodePng(asText(file), {.maxElements = 3 * maxPixels});
  if (!png && png.failure().code == Code::TooLarge)
    return Failure{Code::TooLarge, joinText("it has more pixels than --max-pixels, ", maxPixels)};
  if (!png)
    return png.failure();
  if (png->shape.channels % 2 == 0)
    return Failure{Code::Unsupported, "it has transparency, which the codec does not keep"};

  Planes picture(png->shape);
  if (const auto *bytes = std::get_if<std::vector<uint8_t>>(&png->elements))
    std::ranges::copy(*bytes, picture.values.begin());
  else
    std::ranges::transform(std::get<std::vector<uint16_t>>(png->elements), picture.values.begin(),
                           [](uint16_t sample) { return int16_t((sample + 128) / 257); });
  return picture;
}

Result<std::string> pngOf(const Planes &picture) {
  return host::encodePng({picture.shape, samplesOf(picture)});
}

std::string hashOf(const Planes &picture) { return sha256(samplesOf(picture)); }

} // namespace waiops::codec
