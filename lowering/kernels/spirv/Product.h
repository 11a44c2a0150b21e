// The inner product of a tiled kernel: the one part that differs between its three forms. Internal.
#pragma once

#include "lowering/kernels/spirv/Run.h"
#include "lowering/plan/Tiling.h"

namespace waiops::lowering::spirv {

/// Fragments and sums are Words whose type only the product knows.
class Product {
public:
  virtual ~Product() = default;

  /// The number of this thread's team in the workgroup, and its own number in the team.
  Word team, member;

  /// Starts to load the `fragments` of weights at the quad `at`, which the next `take` gives.
  virtual void prefetch(Word at, int64_t fragments) = 0;
  /// The `fragments` of weights at the quad `at`. It prefetches as many from `next`.
  virtual Words take(Word at, int64_t fragments, Word next) = 0;
  /// As `take`, for any number and with nothing prefetched.
  virtual Words takeAll(Word at, int64_t fragments) = 0;
  /// The fragment of the halo whose first site starts at `quad`.
  virtual Word activations(Word quad) = 0;

  virtual Word zero() = 0;
  virtual Word multiplyAdd(Word activations, Word weights, Word sums) = 0;

  /// The first of the columns that this thread finishes, within the unit.
  virtual Word firstColumn() = 0;
  /// The sites of a row that it finishes, if `drain` visits them with no loop.
  virtual Words ownSites() = 0;
  /// Hands this thread its part of one row's sums, which are [accumulator][fragment]: for each of
  /// its sites, each accumulator's value in its columns.
  using Finish = llvm::function_ref<void(Word site, llvm::ArrayRef<Lanes> sums)>;
  virtual void drain(llvm::ArrayRef<Word> sums, Finish finish) = 0;

  /// For a tiling that finishes by pixel: makes one row's sums visible to the whole team, and gives
  /// one of them.
  virtual void share(llvm::ArrayRef<Word>) {}
  virtual Word shared(Word /*site*/, int64_t /*accumulator*/, Word /*column*/) { return {}; }
};

/// `packed` is the buffer of weights.
std::unique_ptr<Product> matrixProduct(Arguments &arguments, const Tiling &tiling,
                                       mlir::Value packed);
/// With packed dot products, or with plain ones.
std::unique_ptr<Product> threadProduct(Arguments &arguments, const Tiling &tiling,
                                       mlir::Value packed);

} // namespace waiops::lowering::spirv
