// The innermost loop of a tiled kernel: one group's sums in one unit, held in registers. Internal.
#pragma once

#include "lowering/cpu/Emitter.h"
#include "lowering/plan/Blocking.h"

namespace waiops::lowering::cpu {

/// Whether limbs are held plus 128, as VNNI multiplies unsigned bytes by signed ones.
inline bool hasUnsignedLimbs(const Blocking &b) {
  return b.instructions == InstructionSet::Avx512Vnni && b.limbBytes == 1;
}

/// Sums are 32-bit vectors, as [site][fragment].
class RegisterTile {
public:
  RegisterTile(Emitter &e, const Blocking &blocking) : e(e), b(blocking) {}

  Values zero(int64_t sites) const;

  /// Adds the products of `steps` steps. Each site's limbs lie side by side, `siteBytes` after the
  /// last site's.
  Values accumulate(const Values &sums, Address limbs, int64_t siteBytes, Address weights,
                    int64_t steps) const;

  /// Folds `add(sums, activation limb, plane of weights)` over the products that make up one of the
  /// body's accumulators.
  Values overLimbs(Lanes accumulator, const Values &sums,
                   llvm::function_ref<Values(const Values &, Lanes, Lanes)> add) const;

  void store(Address to, const Values &sums) const;

private:
  Lanes limbsAt(Address site, int64_t fragment) const;
  Lanes multiplyAdd(Lanes sum, Lanes limbs, Lanes weights) const;

  Emitter &e;
  const Blocking &b;
};

} // namespace waiops::lowering::cpu
