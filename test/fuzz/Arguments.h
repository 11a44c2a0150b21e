// Arguments for a decode of whatever graph an input turned out to hold. Internal.
#pragma once

#include "runtime/core/Signature.h"

#include <algorithm>

namespace waiops::fuzz {

struct Arguments {
  /// As near to these sides as the signature allows.
  Arguments(const fb::SignatureT &signature, int64_t height, int64_t width) {
    auto within = [](int64_t side, int64_t most) { return most ? std::min(side, most) : side; };
    for (size_t number : passedInputNumbers(signature)) {
      const fb::InputT &input = *signature.inputs[number];
      shapes.push_back(
          {input.channels, within(height, input.max_height), within(width, input.max_width)});
    }
    for (const auto &scalar : signature.scalars)
      scalars.push_back(std::clamp((height + 1) / 2, scalar->lo, scalar->hi));
  }

  /// They hold both ends of each input's range, and values between.
  std::vector<Tensor> tensors(const fb::SignatureT &signature) const {
    std::vector<Tensor> all;
    for (size_t number : passedInputNumbers(signature)) {
      int64_t lo = signature.inputs[number]->lo, hi = signature.inputs[number]->hi;
      Shape shape = shapes[all.size()];
      std::vector<int64_t> data(shape.elements());
      for (int64_t at = 0; at < std::ssize(data); ++at)
        data[at] = at % 3 == 0 ? lo : at % 5 < 3 ? hi : std::clamp(at - 9, lo, hi);
      all.push_back({shape, std::move(data)});
    }
    return all;
  }

  std::vector<Shape> shapes;
  std::vector<int64_t> scalars;
};

/// A valid file may ask for any amount of work, and only a little of it is worth doing.
inline bool areSmall(std::span<const Shape> shapes) {
  double elements = 0;
  for (auto [channels, height, width] : shapes)
    elements += double(channels) * double(height) * double(width);
  return elements <= 4096;
}

} // namespace waiops::fuzz
