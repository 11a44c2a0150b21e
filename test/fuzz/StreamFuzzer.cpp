// The example codec's files: a compressed picture, or a model's tables.
#include "examples/codec/coder/Codec.h"
#include "test/fuzz/Harness.h"

#include <zlib.h>

#include <map>

namespace waiops::fuzz {
namespace {

using namespace codec;

constexpr int64_t kMaxPixels = 1 << 17, kTileSide = 128, kLatentChannels = 4;

/// Has a network's geometry and ranges, at a thousandth of its cost. The entropy coder is real.
struct StandIn : Network {
  struct Output {
    int64_t channels, lo, hi;
  };

  StandIn(int64_t inputCell, int64_t outputCell, std::vector<Output> outputs)
      : inputCell(inputCell), outputCell(outputCell), outputs(std::move(outputs)) {}

  Result<std::vector<Planes>> run(const Planes &input) override {
    std::vector<Planes> results;
    for (auto [channels, lo, hi] : outputs) {
      Planes &result =
          results.emplace_back(Shape{channels, divideUp(input.shape.height, inputCell) * outputCell,
                                     divideUp(input.shape.width, inputCell) * outputCell});
      int16_t *values = result.values.data();
      const int16_t *given = input.values.data();
      for (size_t at = 0, end = result.values.size(), count = input.values.size(); at < end; ++at)
        values[at] = int16_t(lo + uint16_t(given[at % count]) * 251 % (hi - lo + 1));
    }
    return results;
  }

  int64_t inputCell, outputCell;
  std::vector<Output> outputs;
};

/// Each network's file holds its name.
Model modelWith(Input tables) {
  int64_t hyper = std::max<int64_t>(std::ssize(valueOf(Tables::parse(tables)).hyper), 1);
  const StandIn::Output latents{kLatentChannels, INT16_MIN, INT16_MAX};
  const std::map<std::string_view, StandIn> networks = {
      {"analysis", {kBlockSide, 1, {latents}}},
      {"hyper_analysis", {kHyperCell, 1, {{hyper, INT8_MIN, INT8_MAX}}}},
      {"hyper_synthesis", {1, kHyperCell, {latents, {kLatentChannels, -8, 80}}}},
      {"synthesis", {1, kBlockSide, {{3, 0, 255}}}}};
  [[maybe_unused]] static const bool written = [&] {
    for (const auto &[name, network] : networks)
      writeScratch(std::string(name) + ".wai", asBytes(name));
    return true;
  }();
  writeScratch("tables.bin", tables);
  auto load = [networks](Input file) -> Result<std::unique_ptr<Network>> {
    return {std::make_unique<StandIn>(networks.at(asText(file)))};
  };
  return valueOf(Model::open(scratchFolder(), {false, load}, kTileSide));
}

/// A changed payload almost never ends where it should, so this is what gets past the coder.
void roundTrip(Model &model, Shape shape, int64_t quality, Input samples) {
  Planes picture(shape);
  std::copy_n(samples.begin(), std::min(samples.size(), picture.values.size()),
              picture.values.begin());
  Result<Stream> stream = encode(model, picture, quality, kMaxPixels);
  if (!accepted(stream))
    return;
  Planes decoded = valueOf(decode(model, valueOf(Stream::parse(stream->serialise())), kMaxPixels));
  expect(decoded.shape == shape, "a picture keeps its shape");
}

void readStream(Input file) {
  static Model model = modelWith(valueOf(readFile(WAIOPS_CODEC_TABLES)));
  accepted(Stream::parse(file));
  Bytes repaired(file.begin(), file.end() - std::min(file.size(), sizeof(uint32_t)));
  append(repaired, uint32_t(crc32_z(0, repaired.data(), repaired.size())));
  Result<Stream> stream = Stream::parse(repaired);
  if (!accepted(stream))
    return;
  expect(stream->serialise() == repaired, "a stream is written back the same");
  stream->model = model.hash();
  accepted(decode(model, *stream, kMaxPixels));
  auto [channels, height, width] = stream->picture;
  if (height * width <= 2048)
    roundTrip(model, stream->picture, stream->quality, stream->payload);
}

void readTables(Input file) {
  if (Result<Tables> tables = Tables::parse(file); accepted(tables)) {
    Model model = modelWith(file);
    roundTrip(model, {3, 17, 16}, std::ssize(tables->qualities), file);
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (auto read : {readStream, readTables})
    read({data, size});
  return 0;
}

} // namespace waiops::fuzz
