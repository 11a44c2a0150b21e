// A tensor file: .npy, JSON, Y4M, or a picture, as far as the project's own code reads those.
#include "host/files/InflatedSize.h"
#include "host/files/InputReader.h"
#include "host/files/JsonTensor.h"
#include "host/files/Npy.h"
#include "host/files/Picture.h"
#include "host/files/PngChunks.h"
#include "test/fuzz/Harness.h"
#include "test/fuzz/TextMutator.h"

#include <zlib.h>

namespace waiops::fuzz {
namespace {

using namespace host;

constexpr int64_t kMaxElements = 1 << 14;
constexpr std::string_view kNpy = "\x93NUMPY", kPng = "\x89PNG", kJpeg = "\xff\xd8", kY4m = "YUV4";

/// A chunk is its length, its type, its data, and the CRC of those two.
void repairChunks(Bytes &png) {
  for (size_t at = 8, length = 0; at + 12 <= png.size(); at += length + 12, length = 0) {
    for (size_t index = 0; index < 4; ++index)
      length = length << 8 | png[at + index];
    if (length > png.size() - at - 12)
      return;
    uint32_t crc = crc32_z(0, &png[at + 4], length + 4);
    for (size_t index = 0; index < 4; ++index)
      png[at + 8 + length + index] = crc >> (24 - 8 * index);
  }
}

void checkArray(const Result<Array> &array) {
  if (accepted(array))
    expect(array->bytes().size() == array->shape.elements() * array->elementBytes(),
           "an array fills its shape");
}

/// As a model's input. Its channels and the flags follow from the file, so that a finding repeats.
void readAsInput(Input file, std::string_view extension, int64_t channels) {
  size_t choice = std::hash<std::string_view>()(asText(file));
  auto oneIn = [&](size_t ways) { return std::exchange(choice, choice / ways) % ways == 0; };
  auto flag = [&] { return oneIn(2); };
  FileOptions options{flag(), flag(), flag(), flag(), flag(), flag(), oneIn(4) ? 10 : 0};
  TensorSpec input{"x", channels, {0, flag() ? 255 : 1023}, "input:0"};
  bool isReal = oneIn(extension == "npy" ? 2 : 8); // a table for each sample
  FileContext context{isReal ? R"({"io": {"x": {"scale": 0.01, "zero": 3}}})" : "", kMaxElements};
  auto admit = [&](Shape shape) -> Status {
    if (shape.channels != channels || shape.height < 1 || shape.width < 1 ||
        shape.height > kMaxElements / shape.width)
      return Failure{Code::ModelMismatch, "the input has another shape", input.site};
    return ok();
  };

  std::string path = scratchFolder() + "/x." + std::string(extension);
  InputReader reader{path, input, context, options, admit};
  if (extension != "y4m") {
    writeScratch("x." + std::string(extension), file);
    checkArray(reader.readFile());
  } else if (Result<Video> video = Video::open(Source(asText(file))); accepted(video)) {
    std::optional<int> plane = channels == 1 && flag() ? std::optional(choice % 3) : std::nullopt;
    for (size_t frame = 0; frame < video->size(); frame += video->size() / 2 + 1)
      checkArray(reader.readFrame(*video, frame, plane));
  }
}

/// As if the picture were large.
void rehearse(std::string_view file) {
  accepted(decodePicture(file, {.maxElements = kMaxElements, .rehearseAbove = 0}));
  if (!file.starts_with(kPng) || file.size() < 8)
    return;
  if (auto pieces = readPngChunks(file); pieces && !pieces->empty()) {
    std::string_view stream = pieces->front();
    uint64_t measured = inflatedSize(stream);
    std::vector<Bytef> rows(4 * kMaxElements);
    uLongf size = rows.size();
    if (uncompress(rows.data(), &size, reinterpret_cast<const Bytef *>(stream.data()),
                   stream.size()) == Z_OK)
      expect(measured == size, "a stream is measured as zlib inflates it");
  }
}

void readNpy(std::string_view file) {
  accepted(decodeRawNpy(file));
  std::vector<int64_t> sizes;
  accepted(decodeNpy(file, &sizes));
  if (auto decoded = decodeNpy(file); accepted(decoded))
    if (const auto *array = std::get_if<Array>(&*decoded))
      expect(std::get<Array>(valueOf(decodeNpy(encodeNpy(*array)))) == *array,
             "an .npy file reads back the same");
}

void readJson(std::string_view file) {
  if (Result<Array> array = decodeJsonTensor(file); accepted(array)) {
    std::string text;
    valueOf(writeJsonTensor(*array, appendingTo(text)));
    expect(valueOf(decodeJsonTensor(text)).widened() == array->widened(),
           "a JSON tensor reads back the same");
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Bytes file(data, data + size);
  std::string_view text = asText(file);
  std::string_view extension = text.starts_with(kNpy)    ? "npy"
                               : text.starts_with(kPng)  ? "png"
                               : text.starts_with(kJpeg) ? "jpg"
                               : text.starts_with(kY4m)  ? "y4m"
                                                         : "json";
  if (extension == "png")
    repairChunks(file);
  else if (extension == "json")
    readJson(text);
  if (extension == "png" || extension == "jpg")
    rehearse(text);
  readNpy(text);
  for (int64_t channels : {1, 2, 3})
    readAsInput(file, extension, channels);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  if (asText({data, size}).starts_with(kNpy))
    return mutateText(data, size, most, seed, kNpy.size() + 2);
  return mutateText(data, size, most, seed);
}

} // namespace waiops::fuzz
