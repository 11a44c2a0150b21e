#include "examples/codec/program/PictureFile.h"

#include "host/files/Picture.h"
#include "host/files/Png.h"
#include "runtime/core/Digest.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops::codec {

static std::vector<uint8_t> samplesOf(const Planes &picture) {
  return {picture.values.begin(), picture.values.end()};
}

Result<Planes> pictureFrom(std::span<const uint8_t> file, const PictureFlags &flags) {
  auto admit = [&](Shape shape) -> Status {
    if (shape.height * shape.width > flags.maxPixels)
      return Failure{Code::TooLarge,
                     joinText("it has more pixels than --max-pixels, ", flags.maxPixels)};
    return ok();
  };
  WAIOPS_ASSIGN(host::Picture read,
                host::decodePicture(asText(file), {INT64_MAX, flags.ignoreOrientation, admit}));
  if (!flags.dropAlpha && !read.isOpaque())
    return Failure{Code::Unsupported, "it has transparency, which the codec does not keep; give "
                                      "--drop-alpha to encode its colours"};
  read.dropAlpha();
  if (flags.rgb)
    read.makeRgb();
  if (read.colour == host::Picture::Colour::Cmyk)
    return Failure{Code::Unsupported,
                   "it is CMYK; give --rgb to convert it, with no colour profile"};

  Planes picture(read.samples.shape);
  if (const auto *bytes = std::get_if<std::vector<uint8_t>>(&read.samples.elements))
    std::ranges::copy(*bytes, picture.values.begin());
  else
    std::ranges::transform(std::get<std::vector<uint16_t>>(read.samples.elements),
                           picture.values.begin(),
                           [](uint16_t sample) { return int16_t((sample + 128) / 257); });
  return picture;
}

Result<std::string> pngOf(const Planes &picture) {
  return host::encodePng({picture.shape, samplesOf(picture)});
}

std::string hashOf(const Planes &picture) { return sha256(samplesOf(picture)); }

} // namespace waiops::codec
