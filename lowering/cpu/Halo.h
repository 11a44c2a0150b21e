// The activations that a block of sites reads, cut into limbs in scratch memory. Internal.
#pragma once

#include "lowering/cpu/Arguments.h"
#include "lowering/plan/Blocking.h"

namespace waiops::lowering::cpu {

/// The block in hand: its first site, and how many of its rows and columns of sites exist.
struct Sites {
  Lanes row, column, rows, columns;
};

class Halo {
public:
  Halo(Arguments &arguments, ir::KernelOp kernel, const Blocking &blocking, const Sites &sites);

  /// How many runs of the loader's lanes make up the depth.
  int64_t runs() const { return lowering::ceilDivide(b.sum.depth.liveEnd(), b.loaderLanes); }
  /// Evaluates the loader for one run, and stores it as run `place` of each pixel.
  void load(Lanes run, Lanes place);

  Address at(Lanes row, Lanes column, Lanes limb) const;
  int64_t rowBytes() const { return b.haloColumns.extent * b.haloPixelBytes; }

private:
  /// Entry `i` is position `origin + i·sample`, and those from `begin` to below `end` exist.
  struct Span {
    Lanes origin, begin, end;
  };

  Span spanOf(const Taps &taps, const HaloAxis &axis, Lanes site, mlir::Value side);
  void store(Address pixel, Lanes value) const;

  Arguments &arguments;
  Emitter &e;
  ir::KernelOp kernel;
  const Blocking &b;
  Address start;
  Span rows, columns;
};

} // namespace waiops::lowering::cpu
