#include "dialect/import/quantise/Encodings.h"

#include <cmath>

namespace waiops::importer {
namespace {

/// A power of two for a step keeps fixed-point inputs exact. It reaches two to four times `peak`.
Encoding fixedPoint(double peak, int bits) {
  int64_t top = (int64_t{1} << (bits - 1)) - 1;
  return {std::ldexp(1, std::ilogb(peak) + 3 - bits), 0, {-top, top}};
}

/// What lies ahead of a layer on every path, up to a quantiser.
struct Quantisers {
  double peak = 0;                 ///< Past this, all of them saturate.
  std::vector<Encoding> encodings; ///< A scale of 0 for one that is not the layer's own.
};

/// `later` has the answers for the layers after it.
std::optional<Quantisers> quantisersAfter(const Network &network, int index,
                                          const std::vector<std::optional<Quantisers>> &later) {
  if (std::ranges::count(network.outputs, index, &Port::layer) > 0)
    return std::nullopt;
  Quantisers found;
  for (int next = index + 1; next < std::ssize(network.layers); ++next) {
    const Layer &layer = network.layers[next];
    if (std::ranges::count(layer.in, index) == 0)
      continue;
    bool rounds = layer.kind == Kind::Round && std::isfinite(layer.lo);
    std::optional<Quantisers> further = Quantisers();
    if (rounds)
      further->encodings = {{allEqual(layer.scale) && allEqual(layer.offset) ? layer.scale[0] : 0,
                             int64_t(layer.offset[0]),
                             {int64_t(layer.lo), int64_t(layer.hi)}}};
    else if (layer.kind == Kind::Affine || layer.kind == Kind::Clip || layer.selects())
      further = later[next];
    if (!further || further->encodings.empty())
      return std::nullopt;
    for (int64_t c = 0; c < layer.shape.channels; ++c) {
      double scale = forChannel(layer.scale, c), offset = forChannel(layer.offset, c);
      if (rounds)
        found.peak = std::max(found.peak, scale * std::max(offset - layer.lo, layer.hi - offset));
      else if (scale != 0)
        found.peak = std::max(found.peak, (further->peak + std::abs(offset)) / std::abs(scale));
    }
    for (Encoding encoding : further->encodings)
      if (Encoding own = rounds || layer.selects() ? encoding : Encoding{0};
          std::ranges::count(found.encodings, own) == 0)
        found.encodings.push_back(own);
  }
  return found;
}

} // namespace

std::optional<Encoding> impliedEncoding(const Network &network, int input, bool own) {
  std::vector<std::optional<Quantisers>> all(network.layers.size());
  for (int index = int(all.size()) - 1; index >= input; --index)
    all[index] = quantisersAfter(network, index, all);
  const std::optional<Quantisers> &found = all[input];
  if (!found || found->peak == 0)
    return std::nullopt;
  if (found->encodings.size() == 1 && found->encodings[0].scale != 0)
    return found->encodings[0];
  return own ? std::nullopt : std::optional(fixedPoint(found->peak, 30));
}

Encoding calibratedEncoding(const Network &network, int input, const std::vector<Sample> &samples) {
  float lo = 0, hi = 0;
  bool whole = true, pixels = true;
  for (const Sample &sample : samples)
    for (float value : sample[input].data) {
      lo = std::min(lo, value);
      hi = std::max(hi, value);
      whole &= value == std::rint(value);
      pixels &= std::abs(value * 255.0 - std::rint(value * 255.0)) < 1e-4;
    }
  double peak = std::max(-lo, hi);
  if (pixels && !whole && lo == 0 && hi <= 1 && hi > 0.5 / 255)
    return {1.0 / 255, 0, Interval::of<uint8_t>()};
  if (whole && lo == 0 && hi > 127 && hi <= 255)
    return {1, 0, Interval::of<uint8_t>()};
  if (whole && peak < 0x1p24)
    return {1, 0,
            2 * peak <= 128 ? Interval::of<int8_t>()
            : peak < 32768  ? Interval::of<int16_t>()
                            : Interval::of<int32_t>()};
  // What is steep, or jumps, magnifies its operand's rounding.
  bool steep = std::ranges::any_of(network.layers, [&](const Layer &layer) {
    if (layer.kind != Kind::Function && layer.kind != Kind::Round && layer.kind != Kind::Sign &&
        layer.kind != Kind::Div)
      return false;
    int operand = layer.in.back();
    while (network.layers[operand].kind == Kind::Affine)
      operand = network.layers[operand].in[0];
    return operand == input;
  });
  return fixedPoint(peak, steep ? 24 : 16);
}

} // namespace waiops::importer
