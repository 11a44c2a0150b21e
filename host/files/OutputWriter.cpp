#include "host/files/OutputWriter.h"

#include "host/files/JsonTensor.h"
#include "host/files/Npy.h"
#include "host/files/Paths.h"
#include "host/files/Pieces.h"
#include "host/files/Png.h"
#include "host/files/Quantisation.h"
#include "host/files/TensorFile.h"
#include "host/files/Text.h"

namespace waiops::host {
namespace {

using Chroma = VideoFormat::Chroma;

constexpr Interval kWord = Interval::of<uint16_t>();

/// A bound that no picture could hold leaves the choice of a depth to the values.
Interval rangeOf(Output output) {
  return kWord.contains(output.spec.bound) ? output.spec.bound : output.array.range();
}

std::string sidesOf(Shape shape) { return joinText(shape.height, "x", shape.width); }

/// Of three channels: luma, and then each 2x2 block's mean in each chroma channel, ties upward.
Status writeSubsampled(const Array &samples, const Sink &sink) {
  int64_t height = samples.shape.height, width = samples.shape.width;
  WAIOPS_TRY(writeTo(sink, samples.bytes().first(samples.bytes().size() / 3)));
  return samples.visit([&](const auto &values) -> Status {
    std::remove_cvref_t<decltype(values)> means((width + 1) / 2);
    for (int64_t plane = 1; plane < 3; ++plane)
      for (int64_t row = 0; row < height; row += 2) {
        const auto *above = &values[(plane * height + row) * width];
        const auto *below = above + (row + 1 < height ? width : 0);
        for (int64_t left = 0; left < width; left += 2) {
          int64_t right = std::min(left + 1, width - 1);
          means[left / 2] = (above[left] + above[right] + below[left] + below[right] + 2) / 4;
        }
        WAIOPS_TRY(writeTo(sink, std::as_bytes(std::span(means))));
      }
    return ok();
  });
}

} // namespace

Status checkWritable(const std::string &path, const TensorSpec &output, const FileContext &context,
                     const FileOptions &options) {
  WAIOPS_ASSIGN(TensorFormat format, outputFormatOf(path));
  auto usage = [&](const auto &...parts) {
    return inFile(path, {Code::Usage, joinText(parts...)});
  };
  if (format == TensorFormat::Jpeg)
    return usage("a JPEG would not keep the values; write a .png or an .npy file");
  if (format == TensorFormat::Png && output.channels > 4)
    return usage("a PNG holds up to 4 channels, and ", inQuotes(output.name), " has ",
                 output.channels, "; write an .npy file");
  if (!options.real)
    return ok();
  if (format != TensorFormat::Npy)
    return usage("--real writes float32, which needs .npy");
  WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, output.name));
  if (!quantisation)
    return Failure{Code::Usage, "--real needs a scale, and the graph's meta.io gives " +
                                    inQuotes(output.name) + " none"};
  return ok();
}

Status OutputWriter::write(const std::vector<Output> &outputs) {
  WAIOPS_ASSIGN(TensorFormat kind, outputFormatOf(path));
  if (kind == TensorFormat::Y4m)
    return writeFrame(outputs);
  if (kind == TensorFormat::Json)
    return writeJsonTensor(outputs[0].array, sink);
  return kind == TensorFormat::Npy ? writeNpy(outputs[0]) : writePicture(outputs[0]);
}

Status OutputWriter::writeNpy(Output output) const {
  if (options.real) {
    WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, output.spec.name));
    WAIOPS_TRY(sink(npyHeader('f', sizeof(float), output.array.shape)));
    return forEachPiece(output.array, [&](const Array &piece) {
      std::vector<double> reals = quantisation->dequantise(piece).elements;
      std::vector<float> singles(reals.begin(), reals.end());
      return writeTo(sink, std::as_bytes(std::span(singles)));
    });
  }
  Array type = Array::holding(output.spec.bound, {});
  WAIOPS_TRY(sink(npyHeader(type.isSigned() ? 'i' : 'u', type.elementBytes(), output.array.shape)));
  if (type.elements.index() == output.array.elements.index())
    return writeTo(sink, output.array.bytes());
  return forEachPiece(output.array, [&](const Array &piece) {
    return writeTo(sink, piece.narrowed(output.spec.bound).bytes());
  });
}

Status OutputWriter::withSamples(Output output, int depth, std::string_view holder,
                                 const std::function<Status(const Array &)> &take) const {
  Interval held{0, (int64_t{1} << depth) - 1};
  WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, output.spec.name));
  if (quantisation) {
    Array samples = Array::holding(held, output.array.shape);
    std::byte *next = samples.bytes().data();
    WAIOPS_TRY(forEachPiece(output.array, [&](const Array &piece) -> Status {
      RealArray reals = quantisation->dequantise(piece);
      for (double &real : reals.elements)
        real *= static_cast<double>(held.hi);
      WAIOPS_ASSIGN(auto quantised, Quantisation{}.quantise(reals, held));
      next = std::ranges::copy(quantised.array.bytes(), next).out;
      return ok();
    }));
    return take(samples);
  }
  if (!held.contains(output.spec.bound) && !held.contains(output.array.range()))
    return inFile(path,
                  {Code::File, joinText("the values of ", inQuotes(output.spec.name), " span ",
                                        spellRange(output.array.range()), ", and ", holder,
                                        " holds ", spellRange(held), "; write an .npy file")});
  if (Array::holding(held, {}).elements.index() == output.array.elements.index())
    return take(output.array);
  return take(output.array.narrowed(held));
}

Status OutputWriter::writePicture(Output output) const {
  WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, output.spec.name));
  int depth = quantisation || Interval::of<uint8_t>().contains(rangeOf(output)) ? 8 : 16;
  return withSamples(output, depth, "a PNG",
                     [&](const Array &samples) { return writePng(samples, sink); });
}

Result<int> OutputWriter::depthOf(const std::vector<Output> &outputs) const {
  if (options.depth != 0)
    return options.depth;
  int64_t greatest = 0;
  for (Output output : outputs) {
    WAIOPS_ASSIGN(auto quantisation, quantisationOf(context.meta, output.spec.name));
    // Later frames may be brighter than the first, though seldom past the source's depth.
    if (quantisation || !kWord.contains(output.spec.bound))
      greatest = std::max(greatest, format.range().hi);
    if (!quantisation)
      greatest = std::max(greatest, rangeOf(output).hi);
  }
  for (int depth : {8, 10, 12})
    if (greatest >> depth == 0)
      return depth;
  return 16;
}

Result<VideoFormat> OutputWriter::formatOf(const std::vector<Output> &outputs) const {
  VideoFormat result = format;
  Shape first = outputs[0].array.shape;
  result.height = first.height;
  result.width = first.width;
  if (outputs.size() == 1) {
    result.chroma = first.channels == 1       ? Chroma::None
                    : options.subsampleChroma ? Chroma::C420
                                              : Chroma::C444;
    return result;
  }
  Shape u = outputs[1].array.shape, v = outputs.back().array.shape;
  // Sides of 1 suit several samplings.
  for (Chroma chroma : {format.chroma, Chroma::C420, Chroma::C422, Chroma::C444}) {
    result.chroma = chroma;
    if (Shape wanted = result.chromaShape();
        wanted == Shape{2, u.height, u.width} && wanted == Shape{2, v.height, v.width})
      return result;
  }
  return inFile(path, {Code::File,
                       joinText("luma of ", sidesOf(first), " with U of ", sidesOf(u), " and V of ",
                                sidesOf(v), " is not 4:2:0, 4:2:2 or 4:4:4; write .npy files")});
}

Status OutputWriter::writeFrame(const std::vector<Output> &outputs) {
  WAIOPS_ASSIGN(VideoFormat found, formatOf(outputs));
  if (frames == 0) {
    WAIOPS_ASSIGN(found.depth, depthOf(outputs));
    format = found;
    for (Output output : outputs)
      if (int own = output.spec.sampleDepth(); own != 0 && own < options.depth)
        context.warn(joinText(inQuotes(output.spec.name), " has ", own,
                              " bits a sample, and is written ", "unscaled at --depth ",
                              options.depth, ", which is dark"));
    WAIOPS_TRY(sink(format.header()));
  } else if (found.header() != format.header()) {
    auto describe = [](const VideoFormat &each) {
      return joinText(sidesOf(each.lumaShape()), " in ", each.chromaName());
    };
    return inFile(path, {Code::File,
                         joinText("frame ", frames, " is ", describe(found), ", and the video is ",
                                  describe(format), "; write a file for each frame")});
  }
  WAIOPS_TRY(sink(kFrameHeader));
  std::string holder = joinText("frame ", frames++, ", at --depth ", format.depth, ",");
  bool subsamples = outputs.size() == 1 && format.chroma == Chroma::C420;
  for (Output output : outputs)
    WAIOPS_TRY(withSamples(output, format.depth, holder, [&](const Array &samples) {
      return subsamples ? writeSubsampled(samples, sink) : writeTo(sink, samples.bytes());
    }));
  return ok();
}

} // namespace waiops::host
