#include "examples/codec/coder/Codec.h"

#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops::codec {
namespace {

constexpr int64_t kColours = 3;

int16_t saturated(int64_t value) {
  return int16_t(std::clamp<int64_t>(value, INT16_MIN, INT16_MAX));
}

/// What both ends know of the latents before any is coded.
struct Prior {
  const Table &tableOf(size_t latent) const {
    return tables[std::clamp(choice.values[latent] + quality.tableShift, 0,
                             int32_t(tables.size()) - 1)];
  }
  int16_t symbolOf(size_t latent, int32_t value) const {
    int32_t offset = value - mean.values[latent];
    int32_t steps = (std::abs(offset) + (quality.step - 1) / 2) / quality.step;
    return saturated(offset < 0 ? -steps : steps);
  }
  int16_t valueOf(size_t latent, int64_t symbol) const {
    return saturated(mean.values[latent] + symbol * quality.step);
  }

  Planes mean, choice;
  Quality quality;
  const std::vector<Table> &tables;
};

Failure misfit(std::string_view what) {
  return {Code::ModelMismatch, joinText("the model's parts disagree on the channels of ", what)};
}

Result<Prior> priorOf(Model &model, const Stream &stream, const Planes &hyper) {
  WAIOPS_ASSIGN(std::vector<Planes> outputs, model.run(Stage::HyperSynthesis, hyper));
  for (Planes &output : outputs)
    output = output.window(0, 0, stream.blockRows(), stream.blockColumns());
  if (outputs[0].shape != outputs[1].shape)
    return misfit("the means");
  return Prior{std::move(outputs[0]), std::move(outputs[1]),
               model.tables().qualities[stream.quality - 1], model.tables().latent};
}

Result<Planes> runOne(Model &model, Stage stage, const Planes &input) {
  WAIOPS_ASSIGN(std::vector<Planes> outputs, model.run(stage, input));
  return std::move(outputs[0]);
}

Shape hyperShapeOf(const Model &model, const Stream &stream) {
  return {std::ssize(model.tables().hyper), divideUp(stream.blockRows(), kHyperCell),
          divideUp(stream.blockColumns(), kHyperCell)};
}

const Table &hyperTableOf(const Model &model, const Planes &hyper, size_t index) {
  return model.tables().hyper[index / (hyper.shape.height * hyper.shape.width)];
}

/// In colour, and in whole blocks.
Planes padded(const Planes &picture, const Stream &stream) {
  Planes pixels =
      picture.window(0, 0, stream.blockRows() * kBlockSide, stream.blockColumns() * kBlockSide);
  if (pixels.shape.channels == kColours)
    return pixels;
  Planes colour({kColours, pixels.shape.height, pixels.shape.width});
  for (int64_t channel = 0; channel < kColours; ++channel)
    std::ranges::copy(pixels.values, colour.row(channel, 0));
  return colour;
}

Planes unpadded(const Planes &pixels, Shape shape) {
  Planes colour = pixels.window(0, 0, shape.height, shape.width);
  if (shape.channels == kColours)
    return colour;
  Planes grey(shape);
  const int16_t *red = colour.row(0, 0), *green = colour.row(1, 0), *blue = colour.row(2, 0);
  for (size_t index = 0; index < grey.values.size(); ++index)
    grey.values[index] = int16_t((red[index] + green[index] + blue[index] + 1) / 3);
  return grey;
}

Status checkHeader(const Model &model, const Stream &stream, int64_t maxPixels) {
  if (stream.model != model.hash())
    return Failure{Code::ModelMismatch, "the stream was made with another model"};
  if (int64_t best = std::ssize(model.tables().qualities);
      stream.quality < 1 || stream.quality > best)
    return Failure{Code::FieldRange,
                   joinText("the quality is ", stream.quality, ", not from 1 to ", best)};
  if (int64_t pixels = stream.blockRows() * stream.blockColumns() * kBlockSide * kBlockSide;
      pixels > maxPixels)
    return Failure{Code::TooLarge, joinText("the picture's blocks have ", pixels,
                                            " pixels, and --max-pixels is ", maxPixels)};
  return ok();
}

Result<Planes> decodeLatents(Model &model, const Stream &stream) {
  Failure damaged{Code::Malformed, "the stream is damaged: its symbols do not fill it exactly"};
  RansDecoder coder(stream.payload);
  Planes hyper(hyperShapeOf(model, stream));
  for (size_t index = 0; index < hyper.values.size(); ++index) {
    hyper.values[index] = coder.take(hyperTableOf(model, hyper, index));
    if (coder.overran() || hyper.values[index] != int8_t(hyper.values[index]))
      return damaged;
  }

  WAIOPS_ASSIGN(Prior prior, priorOf(model, stream, hyper));
  Planes latents(prior.mean.shape);
  for (size_t index = 0; index < latents.values.size() && !coder.overran(); ++index)
    latents.values[index] = prior.valueOf(index, coder.take(prior.tableOf(index)));

  bool onlyPaddingFollows =
      coder.rest().empty() || (stream.payload.size() == stream.leastPayloadBytes() &&
                               std::ranges::all_of(coder.rest(), std::logical_not()));
  if (!coder.finished() || !onlyPaddingFollows)
    return damaged;
  return latents;
}

} // namespace

Result<Stream> encode(Model &model, const Planes &picture, int64_t quality, int64_t maxPixels) {
  Stream stream{picture.shape, quality, model.hash()};
  WAIOPS_TRY(checkHeader(model, stream, maxPixels));
  WAIOPS_ASSIGN(Planes latents, runOne(model, Stage::Analysis, padded(picture, stream)));
  WAIOPS_ASSIGN(Planes hyper, runOne(model, Stage::HyperAnalysis, latents));
  if (hyper.shape != hyperShapeOf(model, stream))
    return misfit("the hyper-latents");
  WAIOPS_ASSIGN(Prior prior, priorOf(model, stream, hyper));
  if (latents.shape != prior.mean.shape)
    return misfit("the latents");

  RansEncoder coder;
  for (size_t index = latents.values.size(); index-- > 0;)
    coder.put(prior.symbolOf(index, latents.values[index]), prior.tableOf(index));
  for (size_t index = hyper.values.size(); index-- > 0;)
    coder.put(hyper.values[index], hyperTableOf(model, hyper, index));
  stream.payload = coder.finish();
  stream.payload.resize(std::max(stream.payload.size(), stream.leastPayloadBytes()));
  return stream;
}

Result<Planes> decode(Model &model, const Stream &stream, int64_t maxPixels) {
  WAIOPS_TRY(checkHeader(model, stream, maxPixels));
  WAIOPS_ASSIGN(Planes latents, decodeLatents(model, stream));
  WAIOPS_ASSIGN(Planes pixels, runOne(model, Stage::Synthesis, latents));
  if (pixels.shape.channels != kColours)
    return misfit("the pixels");
  return unpadded(pixels, stream.picture);
}

} // namespace waiops::codec
