#include "host/files/InputReader.h"

#include "host/files/ArrayLayout.h"
#include "host/files/JsonTensor.h"
#include "host/files/Npy.h"
#include "host/files/Paths.h"
#include "host/files/Picture.h"
#include "host/files/Quantisation.h"
#include "host/files/TensorFile.h"
#include "host/files/Text.h"

#include <bit>

namespace waiops::host {
namespace {

using Colour = Picture::Colour;
using Chroma = VideoFormat::Chroma;

/// Up to this many, a picture is decoded before its sides are judged, since SPEC §6 puts channels
/// first and only its pixels tell those.
constexpr int64_t kFewPixels = int64_t{1} << 22;

/// Gives each of the uint8 or uint16 samples to `convert`.
Array converted(const Array &samples, Interval bound, auto convert) {
  Array result = Array::holding(bound, samples.shape);
  result.visit([&](auto &to) {
    if (const auto *bytes = std::get_if<std::vector<uint8_t>>(&samples.elements))
      std::ranges::transform(*bytes, to.begin(), convert);
    else
      std::ranges::transform(std::get<std::vector<uint16_t>>(samples.elements), to.begin(),
                             convert);
  });
  return result;
}

class Reading : InputReader {
public:
  explicit Reading(const InputReader &reader) : InputReader(reader) {}

  /// The decode's own refusals have their site already, and speak of the input.
  Result<Array> located(Result<Array> array) const {
    if (array || !array.failure().site.empty())
      return array;
    Failure failure = inFile(path, array.failure());
    failure.site = isRefusal(failure.code) ? input.site : "";
    return failure;
  }

  Result<Array> file(TensorFormat format, const Source &source) const {
    if (source.size() == 0)
      return Failure{Code::File, "it is empty"};
    if (format == TensorFormat::Npy)
      return npy(source);
    WAIOPS_ASSIGN(std::string bytes, source.peek(0, SIZE_MAX));
    if (format == TensorFormat::Json)
      return json(bytes);
    WAIOPS_ASSIGN(Picture decoded, picture(bytes));
    std::string().swap(bytes);
    return fitted(std::move(decoded));
  }

  Result<Array> frame(const Video &video, size_t index, std::optional<int> plane) const {
    WAIOPS_ASSIGN(Array samples, planes(video, index, plane));
    return valuesOf(std::move(samples), video.format().depth, true);
  }

private:
  /// `cause` is why the channels may be wrong, and what settles that.
  Status admitBecause(Shape shape, std::string_view cause) const {
    Status status = admit(shape);
    if (status || cause.empty() || shape.channels == input.channels ||
        status.failure().site != input.site)
      return status;
    Failure failure = status.failure();
    failure.message += joinText("; ", inQuotes(path), " ", cause);
    return failure;
  }

  Result<Array> json(std::string_view bytes) const {
    WAIOPS_ASSIGN(Array array, decodeJsonTensor(bytes));
    ArrayLayout layout(array.shape, true, input.channels, options);
    WAIOPS_TRY(admitBecause(layout.shape, layout.cause));
    return layout.recoloured(layout.channelsLast ? channelsFirst(array) : std::move(array));
  }

  Result<Array> npy(const Source &source) const {
    WAIOPS_ASSIGN(NpyFile file, NpyFile::open(source));
    WAIOPS_ASSIGN(Shape stored, file.shape());
    ArrayLayout layout(stored, file.sizes().size() > 2, input.channels, options);
    WAIOPS_TRY(admitBecause(layout.shape, layout.cause));
    if (layout.channelsLast)
      file.takeChannelsLast();
    WAIOPS_ASSIGN(Array array, integersOf(file));
    return layout.recoloured(std::move(array));
  }

  Result<Array> integersOf(const NpyFile &file) const {
    WAIOPS_ASSIGN(Shape shape, file.shape());
    if (!file.isReal()) {
      WAIOPS_ASSIGN(auto integers, file.read(shape));
      return std::get<Array>(std::move(integers));
    }
    WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, input.name));
    if (!quantisation)
      return Failure{Code::File, "it holds floating-point numbers, and the graph's meta.io gives " +
                                     inQuotes(input.name) + " no scale; save it as integers"};
    int64_t clamped = 0;
    WAIOPS_ASSIGN(Array result,
                  file.readAs(shape, input.bound, [&](const RealArray &reals) -> Result<Array> {
                    WAIOPS_ASSIGN(auto piece, quantisation->quantise(reals, input.bound));
                    clamped += piece.clamped;
                    return std::move(piece.array);
                  }));
    warnOfClamping(clamped);
    return result;
  }

  Result<Picture> picture(std::string_view bytes) const {
    bool toGrey = input.channels == 1;
    auto admitHeader = [&](Shape shape) -> Status {
      int64_t pixels = shape.height * shape.width;
      if (pixels > kFewPixels)
        WAIOPS_TRY(admit({input.channels, shape.height, shape.width}));
      // One that is too large to be searched for greys.
      if (toGrey && !options.grey && pixels > context.maxElements / shape.channels)
        return admitBecause(shape, kInColour);
      return ok();
    };
    // What counts is the channels that are left.
    int64_t allowance = toGrey && options.grey ? 4 : 1;
    return decodePicture(bytes,
                         {allowance * context.maxElements, options.ignoreOrientation, admitHeader});
  }

  Result<Array> fitted(Picture picture) const {
    if (picture.wasTurned)
      context.warn(inQuotes(path) + ": turned upright, as its EXIF orientation says; "
                                    "--ignore-orientation takes it as it is stored");
    bool wantsAlpha = picture.samples.shape.channels == input.channels;
    if (!wantsAlpha && (options.dropAlpha || picture.isOpaque()))
      picture.dropAlpha();
    // An 8-bit input can mean nothing else by it.
    if (input.bound.hi <= 255)
      picture.undoWidening();
    if (!picture.hasAlpha && input.channels == 1 && (options.grey || picture.looksGrey()))
      picture.makeGrey();
    if (!picture.hasAlpha && input.channels == 3 && (options.rgb || picture.hasPalette))
      picture.makeRgb();
    WAIOPS_TRY(admitBecause(picture.samples.shape, causeOfChannels(picture)));
    int depth = picture.depth();
    return valuesOf(std::move(picture.samples), depth, false);
  }

  std::string_view causeOfChannels(const Picture &picture) const {
    if (input.channels != 1 && input.channels != 3)
      return "";
    if (picture.hasAlpha)
      return "has transparent pixels; give --drop-alpha to take their colours as they are stored";
    if (input.channels == 1)
      return kInColour;
    return picture.colour == Colour::Cmyk
               ? "is CMYK; give --rgb to convert it, with no colour profile"
               : kIsGrey;
  }

  Result<Array> planes(const Video &video, size_t index, std::optional<int> plane) const {
    const VideoFormat &format = video.format();
    bool isMono = format.chroma == Chroma::None;
    Shape luma = format.lumaShape(), whole{3, luma.height, luma.width};
    auto mismatch = [](const auto &...parts) {
      return Failure{Code::ModelMismatch, joinText(parts...)};
    };
    if (input.channels == 2 || plane.value_or(0) > 0) {
      if (isMono)
        return mismatch("it is mono, and has no chroma for ", inQuotes(input.name));
      WAIOPS_TRY(admit({input.channels, format.chromaShape().height, format.chromaShape().width}));
      return video.planes(index, plane.value_or(1), static_cast<int>(input.channels));
    }
    if (input.channels == 1 && (plane || isMono || options.grey)) {
      WAIOPS_TRY(admit(luma));
      return video.planes(index, 0, 1);
    }
    if (input.channels == 3 && format.chroma != Chroma::C444 && !options.upsampleChroma)
      return mismatch("it is ", format.chromaName(), ", and ", inQuotes(input.name),
                      " takes three channels with the same sides; give --upsample-chroma to ",
                      isMono ? "add neutral chroma" : "repeat each chroma sample");
    WAIOPS_TRY(admitBecause(isMono && input.channels != 3 ? luma : whole,
                            input.channels == 1 ? kInColour : ""));
    return video.upsampled(index);
  }

  /// What samples of `depth` bits stand for.
  Result<Array> valuesOf(Array samples, int depth, bool isVideo) const {
    WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, input.name));
    int64_t top = (int64_t{1} << depth) - 1, wanted = (int64_t{1} << options.depth) - 1;
    if (quantisation) {
      std::vector<Quantisation::Step> table;
      for (int64_t sample = 0; sample <= top; ++sample)
        table.push_back(quantisation->quantise(double(sample) / double(top), input.bound));
      int64_t clamped = 0;
      Array result = converted(samples, input.bound, [&](uint16_t sample) {
        clamped += table[sample].clamped;
        return table[sample].value;
      });
      warnOfClamping(clamped);
      return result;
    }
    // An input that cannot hold the depth is not the flag's concern.
    bool scales = options.depth != 0 && options.depth != depth &&
                  std::max<int64_t>(input.bound.hi, 255) > wanted / 2;
    if (options.depth != depth)
      warnIfDark(scales ? options.depth : depth);
    if (!scales)
      return samples;
    // A picture's white is its greatest sample. Video's levels move by shifts: 16 becomes 64.
    int64_t from = top + isVideo, to = wanted + isVideo;
    std::vector<uint16_t> table;
    for (int64_t sample = 0; sample <= top; ++sample)
      table.push_back(std::min(wanted, (sample * to + from / 2) / from));
    return converted(samples, {0, wanted}, [&](uint16_t sample) { return table[sample]; });
  }

  void warnIfDark(int depth) const {
    if (int taken = input.sampleDepth(); depth < taken)
      context.warn(joinText(inQuotes(input.name), " takes ", taken, " bits a sample, and is given ",
                            depth, ", which is dark; give --depth ", taken, " to scale them"));
  }

  void warnOfClamping(int64_t clamped) const {
    if (clamped > 0)
      context.warn(inQuotes(path) + ": clamped " + counted(clamped, "value") + " to " +
                   spellRange(input.bound) + ", the range of " + inQuotes(input.name));
  }
};

} // namespace

Result<Array> InputReader::readFile() const {
  WAIOPS_ASSIGN(TensorFormat format, requireTensorFormat(path));
  WAIOPS_ASSIGN(Source source, Source::open(path));
  Reading reading(*this);
  return reading.located(reading.file(format, source));
}

Result<Array> InputReader::readFrame(const Video &video, size_t frame,
                                     std::optional<int> plane) const {
  Reading reading(*this);
  return reading.located(reading.frame(video, frame, plane));
}

std::string InputReader::rangeHint(const Array &array) const {
  std::optional<TensorFormat> format = tensorFormatOf(path);
  if (format == TensorFormat::Npy || format == TensorFormat::Json || array.elementBytes() != 2 ||
      input.bound.lo > 0 || input.bound.hi < 255 || input.bound.hi >= 65535)
    return "";
  int depth = int(std::bit_width(static_cast<uint64_t>(input.bound.hi + 1))) - 1;
  if (options.depth != 0 && options.depth <= depth)
    return "";
  return joinText(inQuotes(path), " has more than ", depth, " bits a sample; give --depth ", depth,
                  " to scale them");
}

} // namespace waiops::host
