// A network that is ready to run, on pictures of any size. Internal to the example.
#pragma once

#include "examples/codec/coder/Planes.h"
#include "runtime/core/Status.h"

namespace waiops::codec {

class Network {
public:
  virtual ~Network() = default;
  virtual Result<std::vector<Planes>> run(const Planes &input) = 0;
};

/// A network turns each square cell of its input into a square cell of each of its outputs.
struct Geometry {
  int64_t inputCell, outputCell; ///< Their sides.
  int64_t reach;                 ///< How many cells away an input can change an output.
  size_t outputCount;
};

/// Runs a network on tiles of at most `tileCells` a side, so that a device needs little memory.
/// They overlap by the network's reach, and since its arithmetic is exact, the result is the same
/// for every size of tile. That size is therefore no part of the format.
Result<std::vector<Planes>> runInTiles(Network &network, const Geometry &geometry,
                                       const Planes &input, int64_t tileCells);

} // namespace waiops::codec
