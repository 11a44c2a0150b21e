// Emits a kernel's region for a run of adjacent columns. Internal.
#pragma once

#include "lowering/kernels/spirv/Arguments.h"
#include "lowering/plan/Columns.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

namespace waiops::lowering::spirv {

/// One value for each column of a run, or one for them all.
using Lanes = Words;

/// `values` less the offset, as `storage.bytes` bytes each, low lanes first.
Words pack(Emitter &e, llvm::ArrayRef<Word> values, Storage storage);

/// The region is evaluated for all lanes in step. What does not depend on the column is emitted
/// once, and elements that lie side by side in memory move as whole words.
class Run {
public:
  /// `first` is a multiple of `lanes`, which divides the period. Columns below `covered` may be
  /// asked for; those that are not live hold junk, and are never stored. The constants of the run's
  /// columns are loaded here, so make it outside any loop over positions.
  Run(Arguments &arguments, mlir::Region &region, Columns columns, int64_t lanes, Word first,
      int64_t covered);

  /// The phase of the run's columns.
  Word phase() const { return column / columns.period; }

  /// Whether the region reads any tensor.
  bool reads() const { return hasReads; }

  /// Issues the loads that the position alone decides, and gives their words.
  Words fetch(Word row, Word atColumn);
  /// Emits the region. It stores only if `inside`, and loads nothing that is in `fetched`.
  void evaluate(llvm::ArrayRef<Lanes> blockArguments, Word inside,
                llvm::ArrayRef<Word> fetched = {});
  /// What the region gave, with one value for each lane.
  Lanes given() const;
  /// The same as stored words, if it is a plain read of a buffer that holds it as `storage`.
  std::optional<Words> givenAsStored(Storage storage) const;

private:
  Word lane(mlir::Value value, int64_t index) const;
  Lanes each(mlir::Operation *op, llvm::function_ref<Word(llvm::ArrayRef<Word>)> function) const;
  Lanes perColumn(llvm::ArrayRef<int64_t> list);
  void loadWideConstant(mlir::arith::OrIOp joined);
  std::optional<Word> adjacentChannels(ir::ReadOp read);
  void findEarlyReads();

  void emit(mlir::Block &block);
  void emit(mlir::Operation *op);
  void emitLoop(mlir::scf::ForOp loop);
  void emitBranch(mlir::scf::IfOp branch);
  Words loadWords(ir::ReadOp read);
  Lanes unpack(ir::ReadOp read, llvm::ArrayRef<Word> words);
  void write(ir::WriteOp write);

  Arguments &arguments;
  Emitter &e;
  mlir::Block &block;
  Columns columns;
  int64_t lanes;
  bool hasJunk, hasReads = false;
  Word column; ///< The first, held inside the columns.
  Word stored; ///< Whether the run has a place in memory.
  Word inside;
  llvm::DenseMap<mlir::Value, Lanes> values;
  /// For reads of adjacent channels: the first channel over `lanes`.
  llvm::DenseMap<mlir::Operation *, Word> adjacent;
  llvm::DenseMap<mlir::Operation *, Words> loaded;
  llvm::DenseSet<mlir::Operation *> wideConstants;
  /// In order: the reads that `fetch` issues, and what their addresses need.
  llvm::SmallVector<mlir::Operation *> early;
  llvm::DenseMap<mlir::Operation *, size_t> fetchedCounts;
};

} // namespace waiops::lowering::spirv
