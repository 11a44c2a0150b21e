#include "lowering/cpu/RegisterTile.h"

namespace waiops::lowering::cpu {

Values RegisterTile::zero(int64_t sites) const {
  return Values(sites * b.block.fragments, e.splat(e.number(0), b.lanes));
}

/// No form saturates: products of two bytes, or of two widened limbs, go straight to 32 bits.
Lanes RegisterTile::multiplyAdd(Lanes sum, Lanes limbs, Lanes weights) const {
  Lanes x = e.bitcast(limbs, 8 * b.limbBytes), w = e.bitcast(weights, 8 * b.limbBytes);
  switch (b.instructions) {
  case InstructionSet::Sse2:
    return sum + e.intrinsic("llvm.x86.sse2.pmadd.wd", b.lanes, {x, w});
  case InstructionSet::Avx2:
    return sum + e.intrinsic("llvm.x86.avx2.pmadd.wd", b.lanes, {x, w});
  case InstructionSet::Avx512Vnni:
    return e.intrinsic(b.limbBytes == 1 ? "llvm.x86.avx512.vpdpbusd.512"
                                        : "llvm.x86.avx512.vpdpwssd.512",
                       b.lanes, {sum, x, w});
  case InstructionSet::NeonDot:
    return e.intrinsic("llvm.aarch64.neon.sdot", b.lanes, {sum, x, w});
  case InstructionSet::None:
    break;
  }
  llvm_unreachable("not a CPU's target");
}

Lanes RegisterTile::limbsAt(Address site, int64_t fragment) const {
  if (b.block.method != Block::Lanewise)
    return e.splat(e.load(site, 32), b.lanes);
  return e.resize(e.load(site + fragment * b.lanes * b.limbBytes, 8 * b.limbBytes, b.lanes), 32,
                  false);
}

Values RegisterTile::accumulate(const Values &sums, Address limbs, int64_t siteBytes,
                                Address weights, int64_t steps) const {
  int64_t fragments = b.block.fragments, sites = int64_t(sums.size()) / fragments;
  auto turn = [&](Lanes first, Values next) {
    Address x = limbs.at(first, 4), w = weights.at(first, b.unitBytes());
    for (int64_t step = 0; step < b.block.unroll; ++step) {
      Values row;
      for (int64_t fragment = 0; fragment < fragments; ++fragment)
        row.push_back(e.load(w + (step * b.unitBytes() + fragment * b.vectorBytes()), 32, b.lanes));
      for (int64_t site = 0; site < sites; ++site) {
        Lanes own;
        for (int64_t fragment = 0; fragment < fragments; ++fragment) {
          if (fragment == 0 || b.block.method == Block::Lanewise)
            own = limbsAt(x + (site * siteBytes + 4 * step), fragment);
          Lanes &sum = next[site * fragments + fragment];
          sum = multiplyAdd(sum, own, row[fragment]);
          // Left to itself, LLVM regroups the steps' additions, and then runs out of registers.
          if (b.block.unroll > 1)
            sum = e.pin(sum, b.instructions == InstructionSet::NeonDot ? "w" : "v");
        }
      }
    }
    return next;
  };
  return e.loop(e.number(0, 64), e.number(steps, 64), e.number(b.block.unroll, 64), sums, turn);
}

Values RegisterTile::overLimbs(Lanes accumulator, const Values &sums,
                               llvm::function_ref<Values(const Values &, Lanes, Lanes)> add) const {
  const Contraction &sum = b.sum;
  Lanes term = accumulator / sum.powers(), power = accumulator % sum.powers();
  auto pair = [&](Lanes limb, const Values &soFar) {
    return add(soFar, limb, term * sum.weightLimbs + power - limb);
  };
  if (sum.activation.bytes == 1 || sum.weightLimbs == 1)
    return pair(sum.activation.bytes == 1 ? e.number(0) : power, sums);
  Lanes begin = e.max(power - (sum.weightLimbs - 1), 0),
        end = e.min(power + 1, sum.activation.bytes);
  return e.loop(begin, end, e.number(1), sums, pair);
}

void RegisterTile::store(Address to, const Values &sums) const {
  for (auto [index, sum] : llvm::enumerate(sums))
    e.store(to + int64_t(index) * b.vectorBytes(), sum);
}

} // namespace waiops::lowering::cpu
