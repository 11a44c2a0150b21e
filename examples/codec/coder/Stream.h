// The container of a compressed picture, as docs/codec.md defines it. Internal to the example.
#pragma once

#include "examples/codec/coder/Bytes.h"
#include "examples/codec/coder/Planes.h"
#include "runtime/core/Status.h"

#include <array>

namespace waiops::codec {

/// A picture is coded in blocks of this side, each of which is one position of the latents.
constexpr int64_t kBlockSide = 16;

using ModelHash = std::array<uint8_t, 16>;

struct Stream {
  /// Checks all that can be checked without a model. It allocates no more than the file's size.
  static Result<Stream> parse(std::span<const uint8_t> file);
  Bytes serialise() const;

  int64_t blockRows() const { return divideUp(picture.height, kBlockSide); }
  int64_t blockColumns() const { return divideUp(picture.width, kBlockSide); }
  /// A shorter payload is padded to this. A flat picture could take far less, but then a file of a
  /// few bytes could ask a decoder for gigabytes and minutes.
  size_t leastPayloadBytes() const { return divideUp(blockRows() * blockColumns(), 2); }

  Shape picture; ///< With 1 channel or 3.
  int64_t quality = 0;
  ModelHash model = {};
  Bytes payload;
};

} // namespace waiops::codec
