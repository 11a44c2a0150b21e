// Interval analysis of a kernel's regions, column by column. Internal.
//
// These ranges only pick instructions. They start from the certificate and never change a verdict.
#pragma once

#include "lowering/region/Binary.h"

#include <llvm/ADT/SmallVector.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/BuiltinAttributes.h>

#include <optional>
#include <unordered_map>
#include <vector>

namespace waiops::lowering {

/// One interval for every column, or one for each.
class Range {
public:
  Range(Interval all = Interval::of<int64_t>()) : intervals{all} {}
  Range(int64_t lo, int64_t hi) : Range(Interval{lo, hi}) {}
  explicit Range(llvm::ArrayRef<Interval> each);
  /// From `lo, hi` pairs, as attributes hold them.
  static Range fromPairs(llvm::ArrayRef<int64_t> pairs);
  static Range exactly(llvm::ArrayRef<int64_t> values);

  /// Applies `function` to the intervals of each column.
  template <class Function, class... Ranges>
  static Range map(Function function, const Ranges &...ranges) {
    llvm::SmallVector<Interval, 1> result(std::max({ranges.size()...}));
    for (size_t column = 0; column < result.size(); ++column)
      result[column] = function(ranges[column]...);
    return Range(result);
  }

  /// Whether `predicate` holds for the intervals of each column.
  template <class Predicate, class... Ranges>
  static bool all(Predicate predicate, const Ranges &...ranges) {
    for (size_t column = 0, count = std::max({ranges.size()...}); column < count; ++column)
      if (!predicate(ranges[column]...))
        return false;
    return true;
  }

  size_t size() const { return intervals.size(); }
  Interval operator[](size_t column) const { return intervals[size() == 1 ? 0 : column]; }
  Interval hull() const;
  bool fits32() const { return hull().fits32(); }
  /// Whether each column has a single value.
  bool isKnown() const;
  /// The value, if it is known and the same in every column.
  std::optional<int64_t> constant() const;
  /// The lower ends, which for a known range are its values.
  std::vector<int64_t> values() const;
  mlir::DenseI64ArrayAttr toPairs(mlir::MLIRContext *context) const;

private:
  llvm::SmallVector<Interval, 1> intervals;
};

Range apply(Binary kind, const Range &a, const Range &b);
Range intersect(const Range &a, const Range &b);
Range compare(mlir::arith::CmpIPredicate predicate, const Range &a, const Range &b);
Range choose(const Range &test, const Range &ifTrue, const Range &ifFalse);
/// What reading `buffer`, a memref of a program, gives in the channels `channel`.
Range rangeOfRead(mlir::Value buffer, const Range &channel);

/// Remembers by value, so it must not outlive an erasure of what it has seen.
class RangeAnalysis {
public:
  const Range &of(mlir::Value value);
  void set(mlir::Value value, Range range) { known[value.getImpl()] = std::move(range); }

private:
  Range ofArgument(mlir::BlockArgument argument);
  Range ofResult(mlir::OpResult result);

  std::unordered_map<const void *, Range> known;
};

} // namespace waiops::lowering
