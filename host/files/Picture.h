// PNG and JPEG pictures, and their colours. Samples are taken as stored: gamma and colour profiles
// are ignored. Internal.
#pragma once

#include "host/files/Array.h"
#include "runtime/core/ElementCap.h"
#include "runtime/core/Status.h"

#include <functional>

namespace waiops::host {

struct Picture {
  enum class Colour { Grey, Rgb, Cmyk };

  /// The colour's channels, and then any alpha. A decoded file's are uint8 or uint16.
  Array samples;
  Colour colour = Colour::Grey;
  bool hasAlpha = false;
  bool hasPalette = false; ///< If it is grey, it may well have been saved from RGB.
  bool wasTurned = false;  ///< As its EXIF orientation asked.

  /// Takes 1 to 4 channels as grey, grey and alpha, RGB or RGBA.
  static Picture of(Array channels);

  int depth() const { return 8 * static_cast<int>(samples.elementBytes()); }
  bool isOpaque() const;
  void dropAlpha();
  /// If it is an 8-bit picture saved with 16, which has each byte twice, it becomes that one.
  void undoWidening();

  // These take a picture with no alpha.
  bool looksGrey() const;
  /// BT.601's luma.
  void makeGrey();
  /// Grey is repeated, and inks are taken from white.
  void makeRgb();
};

struct PictureOptions {
  /// More, without alpha, is a TooLarge refusal with no site.
  int64_t maxElements = kHighestMaxElems;
  bool ignoreOrientation = false;
  /// May refuse the shape, without alpha, before any pixel is read.
  std::function<Status(Shape)> admit = [](Shape) { return ok(); };
  /// A small file whose decoding takes more bytes is first read through with nothing kept, so that
  /// a damaged one is refused cheaply.
  uint64_t rehearseAbove = uint64_t{64} << 20;
};

/// The content tells the format. Samples of fewer than 8 bits are scaled to 8, and a palette of
/// greys gives one channel.
Result<Picture> decodePicture(std::string_view file, const PictureOptions &options = {});

} // namespace waiops::host
