#include "host/files/Picture.h"

#include "host/files/PictureFormats.h"
#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops::host {
namespace {

/// Calls `function` with the vector of samples, and the length of a plane.
decltype(auto) withPlanes(auto &samples, auto function) {
  size_t area = samples.shape.height * samples.shape.width;
  return samples.visit([&](auto &values) { return function(values, area); });
}

void setChannels(Array &samples, int64_t channels) {
  samples.shape.channels = channels;
  withPlanes(samples, [&](auto &values, size_t area) { values.resize(channels * area); });
}

} // namespace

Picture Picture::of(Array channels) {
  int64_t count = channels.shape.channels;
  return {std::move(channels), count > 2 ? Colour::Rgb : Colour::Grey, count % 2 == 0};
}

bool Picture::isOpaque() const {
  return !hasAlpha || withPlanes(samples, [](const auto &values, size_t area) {
    return std::ranges::all_of(std::span(values).last(area), [](auto alpha) {
      return alpha == std::numeric_limits<decltype(alpha)>::max();
    });
  });
}

void Picture::dropAlpha() {
  if (std::exchange(hasAlpha, false))
    setChannels(samples, samples.shape.channels - 1);
}

void Picture::undoWidening() {
  auto *deep = std::get_if<std::vector<uint16_t>>(&samples.elements);
  if (deep && std::ranges::all_of(*deep, [](uint16_t sample) { return sample % 257 == 0; }))
    samples.elements = std::vector<uint8_t>(deep->begin(), deep->end());
}

bool Picture::looksGrey() const {
  if (colour != Colour::Rgb)
    return colour == Colour::Grey;
  return withPlanes(samples, [](const auto &values, size_t area) {
    return std::equal(values.begin() + area, values.end(), values.begin());
  });
}

void Picture::makeGrey() {
  if (colour == Colour::Grey)
    return;
  makeRgb();
  withPlanes(samples, [](auto &values, size_t area) {
    using Sum = std::conditional_t<sizeof(values[0]) == 8, __int128, int64_t>;
    // 0.299, 0.587 and 0.114 in 16 bits. They add up to one, so a grey stays as it is.
    for (size_t at = 0; at < area; ++at)
      values[at] = (Sum{19595} * values[at] + Sum{38470} * values[area + at] +
                    Sum{7471} * values[2 * area + at] + 0x8000) >>
                   16;
  });
  setChannels(samples, 1);
  colour = Colour::Grey;
}

void Picture::makeRgb() {
  if (colour == Colour::Cmyk)
    withPlanes(samples, [](auto &inks, size_t area) {
      for (size_t at = 0; at < 3 * area; ++at)
        inks[at] = ((255 - inks[at]) * (255 - inks[3 * area + at % area]) + 127) / 255;
    });
  setChannels(samples, 3);
  if (colour == Colour::Grey)
    withPlanes(samples, [](auto &values, size_t area) {
      for (size_t plane : {1, 2})
        std::copy_n(values.begin(), area, values.begin() + plane * area);
    });
  colour = Colour::Rgb;
}

Status admitPicture(Shape shape, uint64_t leastBytes, std::string_view file,
                    const PictureOptions &options) {
  WAIOPS_TRY(options.admit(shape));
  std::string picture = joinText("picture of ", shape.height, "x", shape.width);
  if (shape.height * shape.width > options.maxElements / shape.channels)
    return Failure{Code::TooLarge, joinText("a ", picture, " has more elements than max_elems, ",
                                            options.maxElements)};
  if (leastBytes > file.size())
    return Failure{Code::File, "it is too short for the " + picture + " that it promises"};
  return ok();
}

Result<Picture> decodePicture(std::string_view file, const PictureOptions &options) {
  if (file.starts_with("\x89PNG"))
    return decodePng(file, options);
  if (file.starts_with("\xff\xd8\xff"))
    return decodeJpeg(file, options);
  return Failure{Code::File, "it is not a PNG file, nor a JPEG"};
}

} // namespace waiops::host
