// The ways in which a tiled kernel forms the sums of a block. Internal.
#pragma once

#include "lowering/cpu/Halo.h"
#include "lowering/cpu/RegisterTile.h"

namespace waiops::lowering::cpu {

/// What every part of a tiled kernel works from.
struct TileContext {
  Arguments &arguments;
  Emitter &e;
  const Blocking &b;
  Sites sites;
  Halo &halo;
  Address weights;
  RegisterTile tile;
};

/// Making one loads the block's activations.
class Product {
public:
  virtual ~Product() = default;

  /// Writes one accumulator of one unit, as [site row][site column][unit column].
  virtual void sum(Lanes unit, Lanes accumulator, Address to) = 0;
};

std::unique_ptr<Product> makeDirectProduct(const TileContext &context);
std::unique_ptr<Product> makeWinogradProduct(const TileContext &context);

} // namespace waiops::lowering::cpu
