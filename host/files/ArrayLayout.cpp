#include "host/files/ArrayLayout.h"

#include "host/files/Picture.h"
#include "runtime/core/Text.h"

namespace waiops::host {

ArrayLayout::ArrayLayout(Shape stored, bool channelAxis, int64_t wantedChannels,
                         const FileOptions &options)
    : shape(stored) {
  auto require = [&](bool flag, std::string_view why) {
    if (!flag)
      cause += joinText(cause.empty() ? "" : "; it ", why);
  };
  auto couldBeColours = [&](int64_t count) {
    return (wantedChannels == 1 || wantedChannels == 3) && count >= 1 && count <= 4;
  };
  bool firstFits = stored.channels == wantedChannels, lastFits = stored.width == wantedChannels;
  bool mayRecolour = options.grey || options.rgb || options.dropAlpha;
  if (firstFits && !(options.hwc && (lastFits || (mayRecolour && couldBeColours(stored.width)))))
    return;
  bool lastIsColours =
      couldBeColours(stored.width) && (options.hwc || !couldBeColours(stored.channels));
  if (channelAxis && (lastFits || lastIsColours)) {
    require(options.hwc, kLooksHwc);
    channelsLast = options.hwc;
    stored = {stored.width, stored.channels, stored.height};
    shape = channelsLast ? stored : shape;
  }
  if (stored.channels == wantedChannels || !couldBeColours(stored.channels))
    return;
  if (stored.channels % 2 == 0)
    require(options.dropAlpha, "may end in alpha; give --drop-alpha to leave out its last channel");
  if (stored.channels > 2 && wantedChannels == 1)
    require(options.grey, kInColour);
  if (stored.channels <= 2 && wantedChannels == 3)
    require(options.rgb, kIsGrey);
  recolours = cause.empty();
  if (recolours)
    shape.channels = wantedChannels;
}

Array ArrayLayout::recoloured(Array array) const {
  if (!recolours)
    return array;
  Picture picture = Picture::of(std::move(array));
  picture.dropAlpha();
  if (shape.channels == 1)
    picture.makeGrey();
  else
    picture.makeRgb();
  return std::move(picture.samples);
}

Array channelsFirst(const Array &hwc) {
  Shape shape{hwc.shape.width, hwc.shape.channels, hwc.shape.height};
  return hwc.visit([&](const auto &from) {
    auto to = from;
    size_t channels = shape.channels, area = shape.height * shape.width;
    for (size_t index = 0; index < from.size(); ++index)
      to[index % channels * area + index / channels] = from[index];
    return Array{shape, std::move(to)};
  });
}

} // namespace waiops::host
