// The inner product where there are no matrices: packed dot products, or plain ones.
//
// A thread takes one site, and a fragment is one quad. The threads of a team read the same weights,
// which the cache broadcasts, so those need no shared memory.

#include "lowering/kernels/spirv/Product.h"

namespace waiops::lowering::spirv {
namespace {

class ThreadProduct final : public Product {
public:
  ThreadProduct(Arguments &arguments, const Tiling &tiling, mlir::Value packed)
      : arguments(arguments), e(arguments.e), tiling(tiling), packed(packed) {
    team = e.thread() / tiling.team.threads;
    member = e.thread() % tiling.team.threads;
  }

  void prefetch(Word, int64_t) override {}
  Words take(Word at, int64_t fragments, Word) override { return takeAll(at, fragments); }

  Words takeAll(Word at, int64_t fragments) override {
    Words quads;
    for (int64_t index = 0; index < fragments; ++index)
      quads.push_back(arguments.load(packed, at + index, 4));
    return quads;
  }

  Word activations(Word quad) override { return e.loadShared(quad + member * tiling.pixelQuads()); }

  Word zero() override { return e.word(0); }

  Word multiplyAdd(Word activations, Word weights, Word sum) override {
    for (auto [a, b] : llvm::zip(e.split(activations), e.split(weights)))
      sum = tiling.machine.innerProduct() == InnerProduct::Dot ? sum + e.dot(a, b)
                                                               : addProducts(sum, a, b);
    return sum;
  }

  Word firstColumn() override { return e.word(0); }
  Words ownSites() override { return {member}; }

  void drain(llvm::ArrayRef<Word> sums, Finish finish) override {
    llvm::SmallVector<Lanes> own(tiling.sum.accumulators());
    for (auto [index, sum] : llvm::enumerate(sums))
      own[index / tiling.tile.fragments].push_back(sum);
    finish(member, own);
  }

private:
  Word addProducts(Word sum, Word a, Word b) {
    for (int64_t bit = 0; bit < 32; bit += 8) {
      Word left = e.bits(a, e.word(bit), 8, true), right = e.bits(b, e.word(bit), 8, true);
      sum = sum + left * right;
    }
    return sum;
  }

  Arguments &arguments;
  Emitter &e;
  const Tiling &tiling;
  mlir::Value packed;
};

} // namespace

std::unique_ptr<Product> threadProduct(Arguments &arguments, const Tiling &tiling,
                                       mlir::Value packed) {
  return std::make_unique<ThreadProduct>(arguments, tiling, packed);
}

} // namespace waiops::lowering::spirv
