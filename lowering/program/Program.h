// Adds sizes, buffers and kernels to a waiops.program. Internal.
#pragma once

#include "lowering/plan/Attributes.h"
#include "lowering/region/Scalars.h"

namespace waiops::lowering {

/// A size that kernels index with. Runtimes hold a decode to it before they run any.
inline constexpr int64_t kLargestIndex = INT32_MAX - 16;

/// Arithmetic on sizes: an ops::Sizer that drops the conditions, which the bundle's shape table has
/// already checked on the graph as it was loaded.
class Sizes : public Scalars {
public:
  using Scalars::Scalars;

  Term size(llvm::StringRef kind, int64_t index, Interval range);
  /// `size`, for decodes in which it is at most kLargestIndex. Others are too much for the device.
  Term limited(Term size);

  Term floorDivide(Term n, int64_t d) { return binary(Binary::FloorDivide, n, literal(d)); }
  Term modulo(Term n, int64_t d) { return n - floorDivide(n, d) * d; }
  Term cropStart(int index) { return scalars[index]; }
  Term cropLength(int index, Term) { return scalars[index]; }
  Term fixedHeight(int64_t rows) { return size("fixed", rows, {1, rows}); }
  void formsSide(Term, std::string_view) {}
  void formsElements(Term, std::string_view) {}
  void requireAtMost(Term, Term, std::string_view) {}
  void requireEqual(Term, Term, std::string_view) {}

  std::vector<Term> scalars;
};

using Sides = ops::Sides<Sizes>;

/// Keeps sizes and buffers ahead of the first kernel, so that any kernel may use any of them.
class Program {
public:
  explicit Program(ir::ProgramOp op);

  mlir::Value buffer(llvm::StringRef label, llvm::StringRef role, Sides sides, int64_t channels,
                     const Range &bounds, Storage storage);
  Sides sidesOf(mlir::Value buffer);

  /// A kernel with an empty body, placed before `next` or else last.
  ir::KernelOp kernel(llvm::StringRef label, llvm::StringRef stage, Sides sides, Columns columns,
                      mlir::Operation *next = nullptr);

  ir::ProgramOp op;
  Sizes sizes;
};

/// Each size, and each buffer's bytes, if every input had these sides or the nearest that it may.
llvm::DenseMap<mlir::Value, int64_t> sizesAt(ir::ProgramOp program, int64_t height, int64_t width);

/// One region of a kernel, while it is being built.
class KernelRegion : public Scalars {
public:
  /// Opens `region`, and takes a position within `sides` as its first two arguments.
  KernelRegion(mlir::Region &region, Columns columns, Sides sides);
  /// Opens `region`, with no arguments yet.
  explicit KernelRegion(mlir::Region &region);

  /// An argument from 0 to below `count`.
  Term index(int64_t count) { return argument(Interval{0, count - 1}); }
  void write(mlir::Value buffer, Term value);
  void finish(llvm::ArrayRef<Term> values = {});

  Term channel, row, column;

private:
  mlir::Region &region;
};

} // namespace waiops::lowering
