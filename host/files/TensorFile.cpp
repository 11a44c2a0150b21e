#include "host/files/TensorFile.h"

#include "host/files/Paths.h"
#include "host/files/Text.h"

#include <algorithm>
#include <filesystem>

namespace waiops::host {

std::optional<TensorFormat> tensorFormatOf(const std::string &path) {
  constexpr std::pair<std::string_view, TensorFormat> kFormats[] = {
      {".npy", TensorFormat::Npy},  {".json", TensorFormat::Json}, {".png", TensorFormat::Png},
      {".jpg", TensorFormat::Jpeg}, {".jpeg", TensorFormat::Jpeg}, {".y4m", TensorFormat::Y4m}};
  std::string extension = extensionOf(path);
  for (auto [known, format] : kFormats)
    if (extension == known)
      return format;
  return std::nullopt;
}

Result<TensorFormat> requireTensorFormat(const std::string &path) {
  if (std::optional<TensorFormat> format = tensorFormatOf(path))
    return *format;
  return inFile(path, {Code::Usage, "a tensor file's name ends in .npy, .json or .png; a JPEG's in "
                                    ".jpg, and a video's in .y4m"});
}

bool namesForeignFormat(const std::string &path) {
  constexpr std::string_view kExtensions[] = {
      ".apng", ".avi",  ".avif", ".bmp",  ".exr",  ".flv",  ".gif", ".h264",
      ".h265", ".heic", ".hevc", ".ivf",  ".jp2",  ".jxl",  ".m4v", ".mkv",
      ".mov",  ".mp4",  ".mpeg", ".mpg",  ".npz",  ".ogv",  ".pgm", ".pnm",
      ".ppm",  ".tga",  ".tif",  ".tiff", ".webm", ".webp", ".wmv", ".yuv"};
  return std::ranges::count(kExtensions, extensionOf(path)) > 0;
}

bool isStandardOutput(const std::string &path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

Result<TensorFormat> outputFormatOf(const std::string &path) {
  std::error_code ignored;
  if (isStandardOutput(path) || (!tensorFormatOf(path) && !namesForeignFormat(path) &&
                                 std::filesystem::is_other(path, ignored)))
    return TensorFormat::Y4m;
  return requireTensorFormat(path);
}

bool arePlanes(std::span<const TensorSpec> specs, const std::vector<size_t> &chosen) {
  int64_t channels = 0;
  for (size_t index : chosen)
    channels += specs[index].channels;
  return chosen.size() > 1 && channels == 3;
}

std::string spellRange(Interval range) { return joinText("[", range.lo, ", ", range.hi, "]"); }

} // namespace waiops::host
