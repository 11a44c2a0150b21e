#include "host/files/TensorFile.h"

#include "host/files/Json.h"
#include "host/files/Npy.h"
#include "host/files/Paths.h"
#include "host/files/Png.h"
#include "host/files/Quantisation.h"
#include "host/files/Text.h"
#include "runtime/core/File.h"

#include <algorithm>

namespace waiops::host {
namespace {

constexpr Interval kByte = Interval::of<uint8_t>(), kWord = Interval::of<uint16_t>();

Failure unknownFormat(const std::string &path) {
  return {Code::Usage, inQuotes(path) + ": a tensor file's name ends in .npy, .json or .png"};
}

std::string spell(Interval range) {
  return "[" + std::to_string(range.lo) + ", " + std::to_string(range.hi) + "]";
}

/// Turns one file's bytes into one input.
struct InputReader {
  const std::string &path;
  const TensorSpec &input;
  const FileContext &context;

  Result<Array> read(TensorFormat format, std::string_view file) const {
    if (file.empty())
      return Failure{Code::File, "it is empty"};
    if (format == TensorFormat::Npy)
      return npy(file);
    if (format == TensorFormat::Png)
      return png(file);
    WAIOPS_ASSIGN(Tensor tensor, decodeJsonTensor(file));
    return Array::of(std::move(tensor));
  }

  Result<Array> npy(std::string_view file) const {
    WAIOPS_ASSIGN(auto decoded, decodeNpy(file));
    if (auto *integers = std::get_if<Array>(&decoded))
      return std::move(*integers);
    WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, input.name));
    if (!quantisation)
      return Failure{Code::File, "it holds floating-point numbers, and the graph's meta.io gives " +
                                     inQuotes(input.name) + " no scale; save it as integers"};
    return quantise(std::get<RealArray>(decoded), *quantisation);
  }

  Result<Array> png(std::string_view file) const {
    WAIOPS_ASSIGN(Array picture, decodePng(file, {context.maxElements, input.channels}));
    WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, input.name));
    auto *deep = std::get_if<std::vector<uint16_t>>(&picture.elements);
    if (quantisation) {
      RealArray reals = Quantisation{}.dequantise(picture);
      for (double &real : reals.elements)
        real /= deep ? kWord.hi : kByte.hi;
      return quantise(reals, *quantisation);
    }
    // An 8-bit picture saved with 16 has each byte twice. An 8-bit input can mean nothing else.
    if (deep && input.bound.hi <= kByte.hi &&
        std::ranges::all_of(*deep, [](uint16_t sample) { return sample % 257 == 0; }))
      for (uint16_t &sample : *deep)
        sample /= 257;
    return picture;
  }

  Result<Array> quantise(const RealArray &reals, Quantisation quantisation) const {
    WAIOPS_ASSIGN(auto quantised, quantisation.quantise(reals, input.bound));
    if (quantised.clamped > 0)
      context.warn(inQuotes(path) + ": clamped " + counted(quantised.clamped, "value") + " to " +
                   spell(input.bound) + ", the range of " + inQuotes(input.name));
    return std::move(quantised.array);
  }
};

Result<Array> pictureOf(const Array &array, const TensorSpec &output,
                        std::optional<Quantisation> quantisation) {
  if (quantisation) {
    RealArray reals = quantisation->dequantise(array);
    for (double &real : reals.elements)
      real *= kByte.hi;
    WAIOPS_ASSIGN(auto quantised, Quantisation{}.quantise(reals, kByte));
    return std::move(quantised.array);
  }
  Interval range = kWord.contains(output.bound) ? output.bound : array.range();
  if (!kWord.contains(range))
    return Failure{Code::File, "the values of " + inQuotes(output.name) + " span " + spell(range) +
                                   ", and a PNG holds " + spell(kWord) + "; write an .npy file"};
  return array.narrowed(range);
}

} // namespace

std::optional<TensorFormat> tensorFormatOf(const std::string &path) {
  std::string extension = extensionOf(path);
  if (extension == ".npy")
    return TensorFormat::Npy;
  if (extension == ".json")
    return TensorFormat::Json;
  if (extension == ".png")
    return TensorFormat::Png;
  return std::nullopt;
}

Result<Array> readTensor(const std::string &path, const TensorSpec &input,
                         const FileContext &context) {
  std::optional<TensorFormat> format = tensorFormatOf(path);
  if (!format)
    return unknownFormat(path);
  WAIOPS_ASSIGN(std::vector<uint8_t> file, readFile(path));
  Result<Array> array = InputReader{path, input, context}.read(*format, asText(file));
  if (array)
    return array;
  Failure failure = inFile(path, array.failure());
  if (isRefusal(failure.code))
    failure.site = input.site;
  return failure;
}

std::string channelHint(const std::string &path, Shape shape, const TensorSpec &input) {
  if (shape.channels == input.channels)
    return "";
  if (tensorFormatOf(path) != TensorFormat::Png)
    return shape.width != input.channels
               ? ""
               : inQuotes(path) + " looks like (H, W, C); transpose it to (C, H, W)";
  if (shape.channels % 2 == 0 && shape.channels == input.channels + 1)
    return inQuotes(path) + " has transparent pixels; flatten it onto a background";
  if (input.channels == 1)
    return inQuotes(path) + " is in colour; convert it to grey";
  return input.channels == 3 ? inQuotes(path) + " is grey; convert it to RGB" : "";
}

Status checkEncodable(const std::string &path, const TensorSpec &output, const FileContext &context,
                      bool real) {
  std::optional<TensorFormat> format = tensorFormatOf(path);
  if (!format)
    return unknownFormat(path);
  if (format == TensorFormat::Png && output.channels > 4)
    return Failure{Code::Usage, inQuotes(path) + ": a PNG holds up to 4 channels, and " +
                                    inQuotes(output.name) + " has " +
                                    std::to_string(output.channels) + "; write an .npy file"};
  if (!real)
    return ok();
  if (format != TensorFormat::Npy)
    return Failure{Code::Usage, inQuotes(path) + ": --real writes float32, which needs .npy"};
  WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, output.name));
  if (!quantisation)
    return Failure{Code::Usage, "--real needs a scale, and the graph's meta.io gives " +
                                    inQuotes(output.name) + " none"};
  return ok();
}

Result<std::string> encodeTensor(const std::string &path, const Array &array,
                                 const TensorSpec &output, const FileContext &context, bool real) {
  WAIOPS_TRY(checkEncodable(path, output, context, real));
  std::optional<TensorFormat> format = tensorFormatOf(path);
  if (format == TensorFormat::Json)
    return encodeJsonTensor(array.widened());
  if (format == TensorFormat::Npy && !real)
    return encodeNpy(array.narrowed(output.bound));
  WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, output.name));
  if (real)
    return encodeNpy(quantisation->dequantise(array));
  Result<Array> picture = pictureOf(array, output, quantisation);
  if (!picture)
    return inFile(path, picture.failure());
  return encodePng(*picture);
}

} // namespace waiops::host
