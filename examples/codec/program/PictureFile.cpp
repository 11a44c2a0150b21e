#include "examples/codec/program/PictureFile.h"

#include "host/files/JsonTensor.h"
#include "host/files/Npy.h"
#include "host/files/Paths.h"
#include "host/files/Picture.h"
#include "host/files/Png.h"
#include "host/files/TensorFile.h"
#include "runtime/core/Digest.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops::codec {

using host::TensorFormat;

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

Status checkPictureName(const std::string &path) {
  std::optional<TensorFormat> format = host::tensorFormatOf(path);
  if (format != TensorFormat::Jpeg && format != TensorFormat::Y4m &&
      !host::namesForeignFormat(path))
    return ok();
  return host::inFile(path, {Code::Usage, "a decoded picture is written as .png, .npy or .json"});
}

Status writePicture(const std::string &path, const Planes &picture) {
  host::Array samples{picture.shape, samplesOf(picture)};
  std::optional<TensorFormat> format = host::tensorFormatOf(path);
  if (format == TensorFormat::Npy)
    return writeFile(path, host::encodeNpy(samples));
  std::string file;
  auto write = format == TensorFormat::Json ? host::writeJsonTensor : host::writePng;
  WAIOPS_TRY(write(samples, host::appendingTo(file)));
  return writeFile(path, file);
}

std::string hashOf(const Planes &picture) { return sha256(samplesOf(picture)); }

} // namespace waiops::codec
