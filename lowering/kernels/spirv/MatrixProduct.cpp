// The inner product on cooperative matrices.
//
// Only shared memory gives a fast matrix load, so a subgroup passes its weights through a scratch
// area of its own. It fetches them one step ahead, and needs no workgroup barrier for them.

#include "lowering/kernels/spirv/Product.h"

namespace waiops::lowering::spirv {
namespace {

class MatrixProduct final : public Product {
public:
  MatrixProduct(Arguments &arguments, const Tiling &tiling, mlir::Value packed)
      : arguments(arguments), e(arguments.e), tiling(tiling), shape(tiling.team), packed(packed) {
    team = e.subgroup();
    member = e.lane();
    int64_t start = tiling.scratchInHalo() ? 0 : tiling.haloBuffers() * tiling.haloQuads();
    scratch = team * tiling.scratchQuads() + start;
  }

  void prefetch(Word at, int64_t fragments) override {
    for (auto [index, quad] : llvm::enumerate(fetch(at, fragments)))
      if (index < ahead.size())
        ahead[index].set(quad);
      else
        ahead.push_back(e.variable(quad));
  }

  Words take(Word, int64_t fragments, Word next) override {
    Words quads;
    for (int64_t index = 0; index < sweeps(fragments); ++index)
      quads.push_back(ahead[index].get());
    return stage(quads, fragments, [&] { prefetch(next, fragments); });
  }

  Words takeAll(Word at, int64_t fragments) override {
    int64_t most = tiling.fetchFragments();
    llvm::SmallVector<Words> parts;
    for (int64_t first = 0; first < fragments; first += most)
      parts.push_back(fetch(at + first * shape.fragmentQuads(), most));
    Words all;
    for (const Words &quads : parts)
      all.append(stage(quads, most, [] {}));
    return all;
  }

  Word activations(Word quad) override {
    return e.loadMatrix(MatrixUse::Activations, quad, tiling.pixelQuads());
  }

  Word zero() override { return e.zeroSums(); }
  Word multiplyAdd(Word a, Word weights, Word sums) override {
    return e.multiplyAdd(a, weights, sums);
  }

  // Four lanes share a site, and each takes a quarter of the unit's columns.
  Word firstColumn() override { return member % 4 * tiling.threadColumns(); }

  Words ownSites() override {
    int64_t atOnce = shape.threads / 4;
    Words sites;
    if (atOnce <= shape.sites && shape.sites <= 2 * atOnce)
      for (int64_t first = 0; first < shape.sites; first += atOnce)
        sites.push_back(member / 4 + first);
    return sites;
  }

  void drain(llvm::ArrayRef<Word> sums, Finish finish) override {
    if (tiling.finishesInRegisters())
      drainRegisters(sums, finish);
    else
      drainThroughScratch(sums, finish);
  }

  void share(llvm::ArrayRef<Word> sums) override {
    e.subgroupBarrier();
    for (auto [index, fragment] : llvm::enumerate(sums))
      e.storeMatrix(scratch + int64_t(index) * (shape.columns / 4), tiling.sumsQuads(), fragment);
    e.subgroupBarrier();
  }

  Word shared(Word site, int64_t accumulator, Word column) override {
    Word quad = scratch + site * tiling.sumsQuads() + column / 4;
    return e.loadShared(quad + accumulator * tiling.unitColumns() / 4, column % 4);
  }

private:
  int64_t sweeps(int64_t fragments) const {
    return ceilDivide(fragments * shape.fragmentQuads(), shape.threads);
  }

  /// Lanes past the end of a last, partial sweep repeat its final quad.
  Words fetch(Word at, int64_t fragments) {
    Words quads;
    for (int64_t first = 0, end = fragments * shape.fragmentQuads(); first < end;
         first += shape.threads) {
      Word own =
          end - first < shape.threads ? e.unsignedMin(member, e.word(end - first - 1)) : member;
      quads.push_back(arguments.load(packed, at + own + first, 4));
    }
    return quads;
  }

  /// From each lane's quads to fragments. A column's quads lie together, at an odd stride.
  Words stage(llvm::ArrayRef<Word> quads, int64_t fragments, llvm::function_ref<void()> meanwhile) {
    int64_t stride = tiling.fetchFragments() * shape.depthQuads() + 1;
    Word own = scratch + member % shape.columns * stride + member / shape.columns;
    e.subgroupBarrier();
    for (auto [sweep, quad] : llvm::enumerate(quads)) {
      int64_t first = int64_t(sweep) * shape.threads,
              left = fragments * shape.fragmentQuads() - first;
      e.when(left < shape.threads ? e.below(member, e.word(left)) : e.truth(true), [&] {
        e.storeShared(own + (first % shape.columns * stride + first / shape.columns), quad);
      });
    }
    e.subgroupBarrier();
    meanwhile(); // after the barrier, so that a prefetch can use the registers just emptied
    Words result;
    for (int64_t index = 0; index < fragments; ++index)
      result.push_back(
          e.loadMatrix(MatrixUse::Weights, scratch + index * shape.depthQuads(), stride));
    return result;
  }

  /// The weights were packed so that a lane's elements are adjacent columns.
  void drainRegisters(llvm::ArrayRef<Word> sums, Finish finish) {
    for (auto [half, site] : llvm::enumerate(ownSites())) {
      llvm::SmallVector<Lanes> own(tiling.sum.accumulators());
      for (auto [index, fragment] : llvm::enumerate(sums))
        for (int64_t element = 0; element < 4; ++element)
          own[index / tiling.tile.fragments].push_back(
              e.elementOf(fragment, 4 * int64_t(half) + element));
      finish(site, own);
    }
  }

  void drainThroughScratch(llvm::ArrayRef<Word> sums, Finish finish) {
    share(sums);
    auto finishSite = [&](Word site) {
      Word first = scratch + site * tiling.sumsQuads() + firstColumn() / 4;
      llvm::SmallVector<Lanes> own(tiling.sum.accumulators());
      for (auto [index, lanes] : llvm::enumerate(own))
        for (int64_t quad = 0; quad < tiling.threadColumns() / 4; ++quad)
          lanes.append(
              e.split(e.loadShared(first + (int64_t(index) * tiling.unitColumns() / 4 + quad))));
      finish(site, own);
    };
    Words sites = ownSites();
    llvm::for_each(sites, finishSite);
    if (sites.empty())
      e.loop(member / 4, e.word(shape.sites), e.word(shape.threads / 4), finishSite);
  }

  Arguments &arguments;
  Emitter &e;
  const Tiling &tiling;
  Machine::Team shape;
  mlir::Value packed;
  Word scratch;
  llvm::SmallVector<Variable> ahead;
};

} // namespace

std::unique_ptr<Product> matrixProduct(Arguments &arguments, const Tiling &tiling,
                                       mlir::Value packed) {
  return std::make_unique<MatrixProduct>(arguments, tiling, packed);
}

} // namespace waiops::lowering::spirv
