#include "examples/codec/coder/Network.h"

#include "host/terminal/Activity.h"

#include <algorithm>

namespace waiops::codec {
namespace {

/// One tile, along one axis. Everything counts elements.
struct Span {
  int64_t inputStart, inputLength;
  int64_t outputStart, outputLength; ///< What the tile gives to the result.
  int64_t margin;                    ///< The outputs before those, which lacked their neighbours.
  int64_t computed;                  ///< All the outputs, with both margins.
};

std::vector<Span> spansOf(int64_t side, const Geometry &geometry, int64_t tileCells) {
  int64_t cells = divideUp(side, geometry.inputCell);
  std::vector<Span> spans;
  for (int64_t start = 0; start < cells; start += tileCells) {
    int64_t end = std::min(cells, start + tileCells);
    int64_t from = std::max<int64_t>(0, start - geometry.reach);
    int64_t to = std::min(cells, end + geometry.reach);
    spans.push_back(
        {.inputStart = from * geometry.inputCell,
         .inputLength = std::min(side, to * geometry.inputCell) - from * geometry.inputCell,
         .outputStart = start * geometry.outputCell,
         .outputLength = (end - start) * geometry.outputCell,
         .margin = (start - from) * geometry.outputCell,
         .computed = (to - from) * geometry.outputCell});
  }
  return spans;
}

int64_t outputSide(const std::vector<Span> &spans) {
  return spans.back().outputStart + spans.back().outputLength;
}

} // namespace

Result<std::vector<Planes>> runInTiles(Network &network, const Geometry &geometry,
                                       const Planes &input, int64_t tileCells) {
  std::vector<Span> downs = spansOf(input.shape.height, geometry, tileCells);
  std::vector<Span> acrosses = spansOf(input.shape.width, geometry, tileCells);
  std::vector<Planes> outputs(geometry.outputCount);
  host::Activity activity("tile");
  size_t done = 0;
  for (const Span &down : downs)
    for (const Span &across : acrosses) {
      activity.setCount(done++, downs.size() * acrosses.size());
      WAIOPS_ASSIGN(std::vector<Planes> tiles,
                    network.run(input.window(down.inputStart, across.inputStart, down.inputLength,
                                             across.inputLength)));
      auto hasSides = [&](const Planes &tile) {
        return tile.shape.height == down.computed && tile.shape.width == across.computed;
      };
      if (tiles.size() != outputs.size() || !std::ranges::all_of(tiles, hasSides))
        return Failure{Code::ModelMismatch, "its outputs are not those that the codec needs"};
      for (size_t index = 0; index < tiles.size(); ++index) {
        const Planes &tile = tiles[index];
        if (outputs[index].values.empty())
          outputs[index] = Planes({tile.shape.channels, outputSide(downs), outputSide(acrosses)});
        outputs[index].paste(
            tile.window(down.margin, across.margin, down.outputLength, across.outputLength),
            down.outputStart, across.outputStart);
      }
    }
  return outputs;
}

} // namespace waiops::codec
