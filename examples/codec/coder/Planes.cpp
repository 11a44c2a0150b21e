#include "examples/codec/coder/Planes.h"

#include <algorithm>

namespace waiops::codec {

Planes Planes::window(int64_t top, int64_t left, int64_t height, int64_t width) const {
  Planes part({shape.channels, height, width});
  int64_t inside = std::min(width, shape.width - left);
  for (int64_t channel = 0; channel < shape.channels; ++channel)
    for (int64_t y = 0; y < height; ++y) {
      const int16_t *from = row(channel, std::min(top + y, shape.height - 1)) + left;
      std::fill_n(std::copy_n(from, inside, part.row(channel, y)), width - inside,
                  from[inside - 1]);
    }
  return part;
}

void Planes::paste(const Planes &part, int64_t top, int64_t left) {
  for (int64_t channel = 0; channel < shape.channels; ++channel)
    for (int64_t y = 0; y < part.shape.height; ++y)
      std::copy_n(part.row(channel, y), part.shape.width, row(channel, top + y) + left);
}

} // namespace waiops::codec
