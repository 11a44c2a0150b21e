// Evaluates a graph's tensors inside a kernel: the operators' own rules, on IR. Internal.
#pragma once

#include "lowering/program/GraphFacts.h"
#include "lowering/program/Program.h"

namespace waiops::lowering {

/// What the program has for each tensor and operator of the graph.
struct Tensors {
  explicit Tensors(Program &program) : program(program) {}

  Program &program;
  llvm::DenseMap<mlir::Value, Sides> sides;
  llvm::DenseMap<mlir::Value, mlir::Value> buffers;
  /// Of a reduction, in order.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 2>> statistics;
  /// For a guarded sum's operand: the magnitude that its producer tests, and where it says so.
  struct Guard {
    int64_t magnitude = INT32_MAX;
    mlir::Value flag;
  };
  llvm::DenseMap<mlir::Value, Guard> guards;

  ir::WorkingValues workingValuesOf(mlir::Operation *op);

private:
  llvm::DenseMap<mlir::Operation *, ir::WorkingValues> working;
};

/// An ops::Evaluator. A tensor that another kernel stored is read, and any other is computed.
class Elements : public KernelRegion {
public:
  using Point = ops::Point<Elements>;

  template <class... Opening>
  Elements(Tensors &tensors, int64_t kernel, mlir::Region &region, Opening... opening)
      : KernelRegion(region, opening...), tensors(tensors), kernel(kernel) {}

  Point here() const { return {channel, row, column}; }
  Term valueAt(mlir::Value tensor, Point at);
  /// What statistic `index` of a reduction gathers from one position.
  Term termAt(mlir::Operation *op, int index, Point at, Term statisticColumn);
  /// An element of the buffers' channels, joined in order.
  Term join(llvm::ArrayRef<mlir::Value> buffers, Point at);
  /// Writes `value`, the element of `tensor` in hand, and records its range if a guard asks.
  void store(mlir::Value tensor, Term value);

  /// Stands in for an operator's own rule when it gives a value.
  std::function<std::optional<Term>(mlir::Operation *, Point)> replacement;

  // What an operator's rule may ask, beyond arithmetic.
  using Scalars::read;
  Term read(int operand, Point at);
  Term height(int operand);
  Term width(int operand);
  Term scalar(int index) { return parameter(tensors.program.sizes.scalars[index]); }
  Term statistic(int index, Term ofChannel, Term ofColumn);
  Term working(Term x);
  Term product(Term x);

private:
  Term compute(mlir::OpResult tensor, Point at);
  Term byRule(mlir::OpResult tensor, Point at);

  Tensors &tensors;
  int64_t kernel;
  mlir::Operation *current = nullptr;
  /// On the narrow side of a guard: the range that the producer found the operand in.
  std::optional<Interval> guarded;
  llvm::DenseMap<std::tuple<mlir::Value, mlir::Value, mlir::Value, mlir::Value>, Term> computed;
};

/// The certificate's intervals of `tensor` in the channels `channel`.
Range boundsAt(mlir::Value tensor, const Range &channel);

/// The graph's name for a tensor, to label buffers and kernels with.
std::string labelOf(mlir::Value tensor);

} // namespace waiops::lowering
