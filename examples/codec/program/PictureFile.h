// PNG files as the codec's pictures. Internal to the example.
#pragma once

#include "examples/codec/coder/Planes.h"
#include "runtime/core/Status.h"

#include <span>

namespace waiops::codec {

/// Grey or RGB. Samples of 16 bits are rounded to 8, and transparency is refused.
Result<Planes> pictureFromPng(std::span<const uint8_t> file, int64_t maxPixels);
Result<std::string> pngOf(const Planes &picture);

/// The SHA-256 of the samples, one byte each, in (C, H, W) order.
std::string hashOf(const Planes &picture);

} // namespace waiops::codec
