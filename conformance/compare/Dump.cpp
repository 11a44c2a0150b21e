#include "conformance/compare/Dump.h"

#include "host/files/Npy.h"
#include "host/files/Png.h"
#include "host/files/Text.h"

#include <cmath>
#include <cstdlib>
#include <filesystem>

namespace waiops::compare {
namespace {

using namespace host;

/// A small tensor's positions become squares, until the picture's longer side is about this.
constexpr int64_t kVisibleSide = 256;

Array maskOf(const Comparison &comparison) {
  std::vector<uint8_t> mask;
  for (float error : comparison.errors)
    mask.push_back(error != 0);
  return {shapeOf(comparison.expected), std::move(mask)};
}

/// Each position's worst channel: black where all agree, and otherwise from red through yellow to
/// white. The scale is logarithmic, so that an error of 1 shows beside a wrong sign bit.
Array heatMapOf(const Comparison &comparison) {
  Shape shape = shapeOf(comparison.expected);
  std::vector<float> worst(shape.height * shape.width);
  float least = INFINITY, greatest = 0;
  for (size_t index = 0; index < comparison.errors.size(); ++index)
    if (float error = comparison.errors[index]; error != 0) {
      float &held = worst[index % worst.size()];
      held = std::max(held, error);
      least = std::min(least, error);
      greatest = std::max(greatest, error);
    }
  double span = std::log(double{greatest} / least);

  int64_t zoom = std::max<int64_t>(1, kVisibleSide / std::max(shape.height, shape.width));
  Shape picture{3, shape.height * zoom, shape.width * zoom};
  std::vector<uint8_t> samples;
  for (int colour = 0; colour < 3; ++colour)
    for (int64_t row = 0; row < picture.height; ++row)
      for (int64_t column = 0; column < picture.width; ++column) {
        double error = worst[row / zoom * shape.width + column / zoom];
        double heat = error == 0 ? 0 : 1 + (span > 0 ? 2 * std::log(error / least) / span : 0);
        samples.push_back(std::lround(255 * std::clamp(heat - colour, 0.0, 1.0)));
      }
  return {picture, std::move(samples)};
}

Status stageTensor(const Elements &elements, const std::string &name, const std::string &stem,
                   StagedFiles &files) {
  WAIOPS_TRY(files.add(stem + ".npy",
                       std::visit([](const auto &array) { return encodeNpy(array); }, elements)));
  return files.add(stem + ".txt", textOf(name, elements));
}

} // namespace

Result<std::string> makeTemporaryFolder() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "waiops-compare-XXXXXX";
  if (!error && !mkdtemp(path.data()))
    error = {errno, std::generic_category()};
  if (error)
    return Failure{Code::File,
                   "cannot make a temporary folder: " + error.message() + "; give --dump DIR"};
  return path;
}

Status stageDump(const Comparison &comparison, const std::string &name, const std::string &stem,
                 StagedFiles &files) {
  WAIOPS_TRY(stageTensor(comparison.expected, name + ", expected", stem + ".expected", files));
  WAIOPS_TRY(stageTensor(comparison.actual, name + ", actual", stem + ".actual", files));
  WAIOPS_TRY(stageTensor(maskOf(comparison), name + ", mask", stem + ".mask", files));
  WAIOPS_ASSIGN(std::string picture, encodePng(heatMapOf(comparison)));
  return files.add(stem + ".heat.png", picture);
}

} // namespace waiops::compare
