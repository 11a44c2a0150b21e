#include "host/files/JpegMarkers.h"

#include <algorithm>

namespace waiops::host {
namespace {

using namespace std::string_view_literals;

enum Marker : uint8_t { kFirstRestart = 0xd0, kEnd = 0xd9, kScan = 0xda, kExif = 0xe1 };

/// Bytes past the end are 0.
uint64_t numberAt(std::string_view bytes, uint64_t at, unsigned size, bool bigEndian) {
  uint64_t number = 0;
  for (unsigned index = 0; index < size; ++index) {
    uint64_t place = at + (bigEndian ? index : size - 1 - index);
    number = number << 8 | (place < bytes.size() ? static_cast<uint8_t>(bytes[place]) : 0);
  }
  return number;
}

/// EXIF is a TIFF file: a byte order, the place of a directory, and there a count of entries, each
/// with a tag, a type, a count and a value.
int orientationIn(std::string_view tiff) {
  constexpr uint64_t kOrientationTag = 0x112, kEntryBytes = 12;
  auto number = [&](uint64_t at, unsigned size) {
    return numberAt(tiff, at, size, tiff.starts_with("MM"));
  };
  uint64_t first = number(4, 4) + 2;
  uint64_t end = std::min<uint64_t>(tiff.size(), first + number(first - 2, 2) * kEntryBytes);
  for (uint64_t entry = first; entry < end; entry += kEntryBytes)
    if (uint64_t value = number(entry + 8, 2);
        number(entry, 2) == kOrientationTag && value >= 1 && value <= 8)
      return static_cast<int>(value);
  return 1;
}

} // namespace

JpegMarkers readJpegMarkers(std::string_view file) {
  JpegMarkers found;
  for (size_t at = file.find('\xff'); at != std::string_view::npos && at + 1 < file.size();
       at = file.find('\xff', at)) {
    auto marker = static_cast<uint8_t>(file[++at]);
    if (marker == kEnd) {
      found.isComplete = true;
      break;
    }
    // Padding, a 255 in a scan's data, and the markers that have no segment.
    if (marker == 0xff || marker <= 1 || (marker >= kFirstRestart && marker < kEnd))
      continue;
    std::string_view segment = file.substr(at + 1, numberAt(file, at + 1, 2, true));
    at += 1 + segment.size();
    found.scans += marker == kScan;
    if (marker == kExif && segment.size() > 8 && segment.substr(2, 6) == "Exif\0\0"sv)
      found.orientation = orientationIn(segment.substr(8));
  }
  return found;
}

} // namespace waiops::host
