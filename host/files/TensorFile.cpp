#include "host/files/TensorFile.h"

#include "host/files/Paths.h"
#include "host/files/Text.h"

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

bool arePlanes(std::span<const TensorSpec> specs, const std::vector<size_t> &chosen) {
  int64_t channels = 0;
  for (size_t index : chosen)
    channels += specs[index].channels;
  return chosen.size() > 1 && channels == 3;
}

std::string spellRange(Interval range) { return joinText("[", range.lo, ", ", range.hi, "]"); }

} // namespace waiops::host
