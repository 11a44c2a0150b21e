// Replaces a region's code with a copy whose values have other types. Internal.
#pragma once

#include <mlir/IR/Builders.h>

namespace waiops::lowering {

/// Rebuilds the arguments, loops and branches, and leaves every other operation to a subclass. One
/// value of the old code may be several of the new.
class Rebuilder {
public:
  explicit Rebuilder(mlir::Region &region)
      : builder(region.getContext()), location(region.getLoc()), region(region) {}
  virtual ~Rebuilder() = default;

  /// The copy takes i32 arguments.
  void run();

protected:
  using Values = llvm::SmallVector<mlir::Value, 2>;
  using Types = llvm::SmallVector<mlir::Type, 2>;

  /// Of what a loop carries, or a branch gives, in place of `old`.
  virtual Types typesOf(mlir::Value old) = 0;
  /// What stands for `old`, in these types.
  virtual Values valuesOf(mlir::Value old, mlir::TypeRange types) = 0;
  /// Lets `values` stand for `old`.
  virtual void bind(mlir::Value old, mlir::ValueRange values) = 0;
  /// Builds what stands for an operation that has no region, and binds its results.
  virtual void rewrite(mlir::Operation *op) = 0;

  mlir::OpBuilder builder;
  mlir::Location location;

private:
  void copy(mlir::Block &old, mlir::Block &fresh, mlir::TypeRange yielded);
  void copyLoop(mlir::Operation *op);
  void copyBranch(mlir::Operation *op);

  mlir::Region &region;
};

} // namespace waiops::lowering
