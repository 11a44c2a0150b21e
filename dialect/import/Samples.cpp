#include "dialect/import/Samples.h"

#include "dialect/import/Probes.h"
#include "dialect/import/onnx/Constant.h"
#include "host/files/Npy.h"
#include "host/files/Paths.h"
#include "host/files/Picture.h"
#include "host/files/Quantisation.h"
#include "host/files/TensorFile.h"
#include "host/files/Text.h"
#include "host/files/Y4m.h"
#include "runtime/core/File.h"

#include <zip.h>

#include <cmath>
#include <filesystem>

namespace waiops::importer {
namespace {

using host::TensorFormat;

constexpr size_t kMostFiles = 256;
constexpr int64_t kLargestPictureSide = 512, kMostPictureElements = int64_t{1} << 28;

Failure bad(std::string message) { return {Code::File, std::move(message)}; }

Result<SampleArray> decodeArray(std::string_view bytes) {
  SampleArray array;
  WAIOPS_ASSIGN(auto decoded, host::decodeNpy(bytes, &array.dims));
  if (auto *integers = std::get_if<host::Array>(&decoded))
    array.data = host::Quantisation().dequantise(*integers).elements;
  else
    array.data = std::move(std::get<host::RealArray>(decoded).elements);
  if (array.data.empty())
    return bad("it has no elements");
  return array;
}

Result<SampleArray> decodePicture(std::string_view bytes) {
  WAIOPS_ASSIGN(host::Picture picture, host::decodePicture(bytes, {kMostPictureElements}));
  if (picture.colour == host::Picture::Colour::Cmyk)
    picture.makeRgb();
  SampleArray array{.depth = picture.depth()};
  array.pictures.push_back(std::move(picture.samples));
  return array;
}

Result<SampleArray> readVideo(const std::string &path) {
  constexpr int64_t kMostFrames = 8;
  WAIOPS_ASSIGN(host::Source source, host::Source::open(path));
  WAIOPS_ASSIGN(host::Video video, host::Video::open(source));
  int64_t fitting = kMostPictureElements / (3 * video.format().lumaShape().elements());
  if (fitting == 0)
    return bad(joinText("a frame has more than ", kMostPictureElements, " elements"));
  size_t count = std::min<size_t>(video.size(), std::min(fitting, kMostFrames));
  SampleArray array{.depth = video.format().depth, .isVideo = true};
  for (size_t index = 0; index < count; ++index) {
    WAIOPS_ASSIGN(array.pictures.emplace_back(), video.upsampled(index * video.size() / count));
  }
  return array;
}

Result<SampleFile> readArchive(const std::string &path) {
  constexpr uint64_t kSmallArchive = uint64_t{16} << 20, kItsArrays = uint64_t{160} << 20;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive)
    return bad("it cannot be opened as an .npz archive");
  // The sizes are only what the archive claims, so they are added up before any is believed.
  std::error_code error;
  uint64_t size = std::filesystem::file_size(path, error);
  uint64_t allowed = size < kSmallArchive ? kItsArrays : INT32_MAX;
  uint64_t left = allowed;
  std::vector<zip_stat_t> entries(zip_get_num_entries(archive.get(), 0));
  for (size_t index = 0; index < entries.size(); ++index) {
    if (zip_stat_index(archive.get(), index, 0, &entries[index]) != 0 || entries[index].size > left)
      return bad(joinText("its arrays are damaged, or pass the ", allowed >> 20,
                          " MiB that an archive of its size may hold"));
    left -= entries[index].size;
  }
  SampleFile file;
  for (const zip_stat_t &entry : entries) {
    std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
        zip_fopen_index(archive.get(), entry.index, 0), zip_fclose);
    if (!member)
      return bad("an array in it is damaged");
    // Asking for a byte more reaches the end, where the checksum is checked.
    std::string name = entry.name, bytes(entry.size + 1, '\0');
    if (zip_fread(member.get(), bytes.data(), bytes.size()) != int64_t(entry.size))
      return bad("its array " + host::inQuotes(name) + " is damaged");
    bytes.pop_back();
    WAIOPS_ASSIGN(file.arrays[name.substr(0, name.rfind(".npy"))], decodeArray(bytes));
  }
  return file;
}

Result<SampleFile> readAnyFile(const std::string &path) {
  if (host::extensionOf(path) == ".npz")
    return readArchive(path);
  std::optional<TensorFormat> format = host::tensorFormatOf(path);
  SampleFile file;
  if (format == TensorFormat::Y4m) {
    WAIOPS_ASSIGN(file.arrays[""], readVideo(path));
    return file;
  }
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, readFile(path));
  bool isPicture = format == TensorFormat::Png || format == TensorFormat::Jpeg;
  WAIOPS_ASSIGN(file.arrays[""], (isPicture ? decodePicture : decodeArray)(asText(bytes)));
  return file;
}

/// The batch's items, if the array has these axes and that many channels.
std::vector<RealTensor> itemsOf(const SampleArray &array, const std::string &axes,
                                int64_t channels) {
  if (axes.size() != array.dims.size())
    return {};
  int64_t sizes[] = {1, 1, 1, 1}, strides[4] = {};
  for (size_t index = 0; index < axes.size(); ++index) {
    size_t axis = std::string_view("NCHW").find(axes[index]);
    sizes[axis] = array.dims[index];
    strides[axis] = onnx::stridesOf(array.dims)[index];
  }
  std::vector<RealTensor> items;
  for (int64_t item = 0; item < sizes[0] && sizes[1] == channels; ++item) {
    RealTensor &x = items.emplace_back(Shape{channels, sizes[2], sizes[3]});
    x.forEach([&](int64_t c, size_t at) {
      auto position = int64_t(at) / channels;
      x.data[at] =
          float(array.data[item * strides[0] + c * strides[1] + position / sizes[3] * strides[2] +
                           position % sizes[3] * strides[3]]);
    });
  }
  return items;
}

/// A picture from 0 to 1, with the model's channels. Grey becomes colour, colour becomes BT.709's
/// luma, and alpha is dropped. Only the pixels that are used are converted.
struct Pixels {
  const SampleArray &array;
  const host::Array &stored;
  Shape shape;

  double white() const { return (1 << array.depth) - 1; }
  /// The nearest value that a sample of its depth can have.
  float rounded(double value) const { return float(std::rint(value * white()) / white()); }

  float at(int64_t c, int64_t row, int64_t column) const {
    auto sample = [&](int64_t plane) {
      size_t index = (plane * shape.height + row) * shape.width + column;
      return float(stored.visit([&](const auto &values) { return double(values[index]); }) /
                   white());
    };
    if (shape.channels == stored.shape.channels)
      return sample(c);
    if (stored.shape.channels < 3 || shape.channels == 3 || array.isVideo)
      return sample(stored.shape.channels < 3 ? 0 : c);
    return rounded(0.2126 * sample(0) + 0.7152 * sample(1) + 0.0722 * sample(2));
  }

  /// As much is cut from one end of a side as from the other, which leaves `limit` or one more.
  RealTensor middle(int64_t limit) const {
    int64_t top = std::max<int64_t>(shape.height - limit, 0) / 2;
    int64_t left = std::max<int64_t>(shape.width - limit, 0) / 2;
    RealTensor x({shape.channels, shape.height - 2 * top, shape.width - 2 * left});
    x.forEach([&](int64_t c, size_t index) {
      auto position = int64_t(index) / shape.channels;
      x.data[index] = at(c, top + position / x.shape.width, left + position % x.shape.width);
    });
    return x;
  }
};

/// The picture's middle at the proportions of `shape`, each pixel the mean of those that it covers.
RealTensor resized(const Pixels &x, Shape shape) {
  double step = std::min(double(x.shape.height) / double(shape.height),
                         double(x.shape.width) / double(shape.width));
  auto span = [&](int64_t at, int64_t side, int64_t from) {
    double start = (double(from) - double(side) * step) / 2 + double(at) * step;
    int64_t first = std::clamp<int64_t>(int64_t(start), 0, from - 1);
    return Interval{first, std::clamp<int64_t>(int64_t(start + step), first + 1, from)};
  };
  RealTensor y(shape);
  y.forEach([&](int64_t c, size_t at) {
    auto position = int64_t(at) / shape.channels;
    Interval rows = span(position / shape.width, shape.height, x.shape.height);
    Interval columns = span(position % shape.width, shape.width, x.shape.width);
    double sum = 0;
    for (int64_t r = rows.lo; r < rows.hi; ++r)
      for (int64_t s = columns.lo; s < columns.hi; ++s)
        sum += x.at(c, r, s);
    double mean = sum / double((rows.hi - rows.lo) * (columns.hi - columns.lo));
    y.data[at] = x.rounded(mean);
  });
  return y;
}

Result<Sample> fittedPicture(const SampleArray &array, const host::Array &picture,
                             const Network &network, const std::vector<Shape> &largest,
                             const Limits &limits) {
  Shape usual = usualShapes(network, largest)[0];
  Pixels x{array, picture, {usual.channels, picture.shape.height, picture.shape.width}};
  if (usual.channels != picture.shape.channels && usual.channels != 1 && usual.channels != 3)
    return bad(joinText("a picture cannot give the model's ", usual.channels, " channels"));
  // A model that looks at the whole picture at once must see it at the size that it knows.
  bool whole = network.reducesPositions() && network.declaresSides;
  int64_t limit = largest.empty()
                      ? kLargestPictureSide
                      : std::min({kLargestPictureSide, largest[0].height, largest[0].width});
  std::optional<Sample> sample = whole ? std::nullopt : cut(network, {x.middle(limit)}, 1, limit);
  if (!sample) {
    WAIOPS_TRY(allowCalibration(network, {usual}, limits));
    sample = {resized(x, usual)};
  }
  if (const Port &input = network.inputs[0]; input.integer) {
    // As `run` gives them: as they are stored if the input holds that, and else with --depth 8.
    auto white = float(double(input.encoding->range.hi) >= x.white() ? x.white() : 255);
    for (float &value : (*sample)[0].data)
      value = std::rint(value * white);
  }
  return *sample;
}

} // namespace

const SampleArray *SampleFile::find(const std::string &input) const {
  auto found = arrays.size() == 1 ? arrays.begin() : arrays.find(input);
  return found == arrays.end() ? nullptr : &found->second;
}

Result<SampleList> listSamples(const std::string &path) {
  if (!host::isFolder(path))
    return SampleList{{path}};
  WAIOPS_ASSIGN(std::vector<std::string> all, host::listFolder(path));
  size_t others = std::erase_if(all, [](const std::string &file) {
    std::optional<TensorFormat> format = host::tensorFormatOf(file);
    return format ? format == TensorFormat::Json : host::extensionOf(file) != ".npz";
  });
  if (all.empty())
    return bad(host::inQuotes(path) + " holds no .png, .jpg, .y4m, .npy or .npz file");
  return SampleList{std::move(all), others};
}

std::vector<std::string> SampleList::chosen(std::vector<std::string> &notes) const {
  std::vector<std::string> some;
  for (size_t index = 0, count = std::min(files.size(), kMostFiles); index < count; ++index)
    some.push_back(files[index * files.size() / count]);
  if (some.size() < files.size() + others)
    notes.push_back(joinText("calibration read ", some.size(), " of the folder's ",
                             files.size() + others, " entries"));
  return some;
}

Result<SampleFile> readSampleFile(const std::string &path) {
  Result<SampleFile> file = readAnyFile(path);
  return file ? std::move(file) : host::inFile(path, bad(file.failure().message));
}

Status appendSamples(const SampleFile &file, const Network &network,
                     const std::vector<Shape> &largest, const Limits &limits,
                     std::vector<Sample> &samples) {
  std::vector<Sample> batch;
  for (const Port &input : network.inputs) {
    const SampleArray *array = file.find(input.name);
    if (!array || file.arrays.size() < network.inputs.size())
      return bad("it must be an .npz archive with an array named " + host::inQuotes(input.name) +
                 ", and one for each other input");
    for (const host::Array &picture : array->pictures) {
      WAIOPS_ASSIGN(samples.emplace_back(),
                    fittedPicture(*array, picture, network, largest, limits));
    }
    if (!array->pictures.empty())
      return ok();
    std::string own;
    for (const std::string &axis : input.axes)
      own += axis;
    int64_t channels = network.layers[input.layer].shape.channels;
    std::vector<RealTensor> items;
    for (const std::string &axes :
         {own, own.substr(own.starts_with('N')), {"CHW"}, {"HW"}, {"HWC"}, {"NHWC"}})
      if (items.empty())
        items = itemsOf(*array, axes, channels);
    if (items.empty() || (!batch.empty() && batch.size() != items.size()))
      return bad(joinText("the shape ", onnx::spell(array->dims), " does not suit the input ",
                          host::inQuotes(input.name), ", which is ", own, " with ",
                          host::counted(channels, "channel")));
    batch.resize(items.size());
    for (size_t item = 0; item < items.size(); ++item)
      batch[item].push_back(std::move(items[item]));
  }
  std::vector<Shape> shapes = shapesOf(batch[0]);
  if (!network.shapesFor(shapes) || !areWithin(shapes, largest))
    return bad(joinText("the model cannot run at ", shapes[0].height, "x", shapes[0].width,
                        largest.empty() ? "" : ", or that is past --max-size"));
  std::ranges::move(batch, std::back_inserter(samples));
  return ok();
}

} // namespace waiops::importer
