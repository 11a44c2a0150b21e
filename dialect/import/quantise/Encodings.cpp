#include "dialect/import/quantise/Encodings.h"

#include <cmath>

namespace waiops::importer {
namespace {

/// A power of two for a step keeps fixed-point inputs exact. It reaches two to four times `peak`.
Encoding fixedPoint(double peak, int bits) {
  int64_t top = (int64_t{1} << (bits - 1)) - 1;
  return {std::ldexp(1, std::ilogb(peak) + 3 - bits), 0, {-top, top}};
}

/// What lies ahead of a layer, up to a quantiser on every path.
struct Quantisers {
  bool everywhere = true;           ///< False if a path meets none.
  double peak = 0;                  ///< Past this, all of them saturate.
  std::optional<Encoding> encoding; ///< A scale of 0 if they differ, or it is not the layer's own.

  void add(const Quantisers &other) {
    everywhere &= other.everywhere;
    peak = std::max(peak, other.peak);
    encoding = encoding && encoding != other.encoding ? Encoding{0} : other.encoding;
  }
};

/// What lies ahead of a layer's operands by way of it, given what lies `after` it.
Quantisers quantisersThrough(const Layer &layer, const Quantisers &after) {
  Quantisers found;
  bool rounds = layer.kind == Kind::Round && std::isfinite(layer.lo);
  bool passes = layer.kind == Kind::Affine || layer.kind == Kind::Clip || layer.selects();
  // TOSA's roundings may reach to the ends of 64 bits, and 2^63 - 1 is no double.
  auto whole = [](double end) { return int64_t(std::clamp(end, -0x1p62, 0x1p62)); };
  if (rounds)
    found.encoding = {allEqual(layer.scale) && allEqual(layer.offset) ? layer.scale[0] : 0,
                      int64_t(layer.offset[0]),
                      {whole(layer.lo), whole(layer.hi)}};
  else if (passes && after.everywhere && after.encoding)
    found.encoding = layer.selects() ? *after.encoding : Encoding{0};
  else
    return {false};
  for (int64_t c = 0; c < layer.shape.channels; ++c) {
    double scale = forChannel(layer.scale, c), offset = forChannel(layer.offset, c);
    if (rounds)
      found.peak = std::max(found.peak, scale * std::max(offset - layer.lo, layer.hi - offset));
    else if (scale != 0)
      found.peak = std::max(found.peak, (after.peak + std::abs(offset)) / std::abs(scale));
  }
  return found;
}

/// For each layer, whether something steep, or that jumps, magnifies its rounding.
std::vector<bool> steepAfter(const Network &network) {
  std::vector<bool> steep(network.layers.size());
  for (size_t index = steep.size(); index-- > 0;)
    if (Kind kind = network.layers[index].kind; kind == Kind::Function || kind == Kind::Round ||
                                                kind == Kind::Sign || kind == Kind::Div ||
                                                (kind == Kind::Affine && steep[index]))
      steep[network.layers[index].in.back()] = true;
  return steep;
}

Encoding calibratedEncoding(int input, const std::vector<Sample> &samples, bool steep) {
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
  return fixedPoint(peak, steep ? 24 : 16);
}

} // namespace

std::vector<std::optional<Encoding>> impliedEncodings(const Network &network, bool own) {
  std::vector<Quantisers> ahead(network.layers.size());
  for (const Port &output : network.outputs)
    ahead[output.layer].everywhere = false;
  for (size_t index = ahead.size(); index-- > 0;) {
    Quantisers through = quantisersThrough(network.layers[index], ahead[index]);
    for (int operand : network.layers[index].in)
      ahead[operand].add(through);
  }
  std::vector<std::optional<Encoding>> encodings;
  for (const Port &input : network.inputs) {
    const Quantisers &found = ahead[input.layer];
    if (!found.everywhere || !std::isnormal(found.peak) || (own && found.encoding->scale == 0))
      encodings.emplace_back();
    else
      encodings.push_back(found.encoding->scale != 0 ? found.encoding : fixedPoint(found.peak, 30));
  }
  return encodings;
}

std::vector<Encoding> inputEncodings(const Network &network, const std::vector<Sample> &samples) {
  std::vector<bool> steep = steepAfter(network);
  std::vector<Encoding> encodings;
  for (const Port &input : network.inputs)
    encodings.push_back(input.encoding
                            ? *input.encoding
                            : calibratedEncoding(input.layer, samples, steep[input.layer]));
  return encodings;
}

} // namespace waiops::importer
