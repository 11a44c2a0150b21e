// Files as the codec's pictures. Internal to the example.
#pragma once

#include "examples/codec/coder/Planes.h"
#include "runtime/core/Status.h"

#include <span>

namespace waiops::codec {

struct PictureFlags {
  int64_t maxPixels = int64_t{1} << 27;
  bool dropAlpha = false, rgb = false, ignoreOrientation = false;
};

/// Grey or RGB, and upright. Samples of 16 bits are rounded to 8. Transparency and CMYK are refused
/// without their flags.
Result<Planes> pictureFrom(std::span<const uint8_t> file, const PictureFlags &flags);

/// A usage error if the name is that of a format in which no picture is written.
Status checkPictureName(const std::string &path);
/// As .npy or JSON if the name says so, and otherwise as PNG.
Status writePicture(const std::string &path, const Planes &picture);

/// The SHA-256 of the samples, one byte each, in (C, H, W) order.
std::string hashOf(const Planes &picture);

} // namespace waiops::codec
