// Builds the scalar code of one region, simplifying by ranges as it goes. Internal.
#pragma once

#include "dialect/ops/Evaluator.h"
#include "lowering/region/Binary.h"
#include "lowering/region/Ranges.h"

#include <llvm/ADT/DenseMap.h>

namespace waiops::lowering {

/// A list up to this long is copied beside the kernels; a longer one is read from the graph.
inline constexpr int64_t kLongestInlineList = 1024;

class Scalars;

/// An `i64` or an `i1` of a region. Arithmetic on it wraps, and emits operations.
struct Term {
  Scalars *owner = nullptr;
  mlir::Value value;

  const Range &range() const;
  bool operator==(const Term &) const = default;
};

/// The arithmetic half of ops::Evaluator. Equal expressions become one operation, and whatever
/// depends only on the column becomes a constant.
class Scalars {
public:
  using Value = Term;
  using Bool = Term;

  /// Appends to `block`, or inserts before its terminator.
  Scalars(mlir::Block *block, mlir::Location location);
  Scalars(const Scalars &) = delete;
  Scalars &operator=(const Scalars &) = delete;

  mlir::OpBuilder &builder() { return ops; }
  mlir::Location location() const { return where; }
  Term wrap(mlir::Value value) { return {this, value}; }
  const Range &rangeOf(Term x) { return ranges.of(x.value); }

  Term literal(int64_t value) { return perColumn(value); }
  Term perColumn(llvm::ArrayRef<int64_t> values);
  /// Brings a size of the program into a kernel's region.
  Term parameter(Term size);
  /// Adds an argument to the block.
  Term argument(const Range &range);
  Term within(Term x, const Range &range);
  bool knowsProductFits(Term a, Term b);

  Term binary(Binary kind, Term a, Term b);
  Term min(Term a, Term b) { return binary(Binary::Min, a, b); }
  Term max(Term a, Term b) { return binary(Binary::Max, a, b); }
  Term bitAnd(Term a, Term b) { return binary(Binary::And, a, b); }
  Term shiftLeft(Term x, Term bits) { return binary(Binary::ShiftLeft, x, bits); }
  Term shiftRight(Term x, Term bits) { return binary(Binary::ShiftRight, x, bits); }
  Term quotient(Term n, Term d) { return binary(Binary::Quotient, n, d); }
  Term remainder(Term n, Term d) { return binary(Binary::Remainder, n, d); }
  Term clamp(Term x, Term lo, Term hi) { return ops::clamp(*this, x, lo, hi); }
  /// As `clamp`, in the form that is cheapest after a rescale.
  Term saturate(Term x, Interval limits);
  Term isqrt(Term x);
  Term roundingShift(Term n, Term shift, ops::Round round);

  Term less(Term a, Term b) { return test(mlir::arith::CmpIPredicate::slt, a, b); }
  Term equal(Term a, Term b) { return test(mlir::arith::CmpIPredicate::eq, a, b); }
  Term both(Term a, Term b) { return binary(Binary::And, a, b); }
  Term either(Term a, Term b) { return binary(Binary::Or, a, b); }
  Term negate(Term a) { return binary(Binary::Xor, a, truth(Interval{1, 1})); }
  Term select(Term condition, Term ifTrue, Term ifFalse);

  Term fold(ops::Fold fold, Term count, llvm::function_ref<Term(Term)> body);
  /// Unlike `select`, evaluates one side. The condition must be the same in every column.
  Term branch(Term condition, llvm::function_ref<Term()> ifTrue,
              llvm::function_ref<Term()> ifFalse);

  Term read(mlir::Value buffer, Term channel, Term row, Term column);
  Term lookup(const ops::Constants &list, Term index);

private:
  using Key =
      std::tuple<const void *, mlir::Value, mlir::Value, mlir::Value, mlir::Value, mlir::Attribute>;

  /// The earlier operation with this key, or else the one that `create` makes.
  Term once(const Key &key, const Range &range, llvm::function_ref<mlir::Value()> create);
  /// Runs `build` at the end of `block`, whose operations later code cannot use.
  void inside(mlir::Block *block, llvm::function_ref<Term()> build);
  Term test(mlir::arith::CmpIPredicate predicate, Term a, Term b);
  Term truth(const Range &known);
  Term constant(mlir::Type type, const Range &known);
  std::optional<Term> simplify(Binary kind, Term a, Term b);
  std::optional<Term> scaleDown(Term n, const Range &half, const Range &shift);

  mlir::OpBuilder ops;
  mlir::Block *block;
  mlir::Location where;
  RangeAnalysis ranges;
  llvm::DenseMap<Key, mlir::Value> built;
  std::vector<Key> history;
};

inline const Range &Term::range() const { return owner->rangeOf(*this); }
inline Term operator+(Term a, Term b) { return a.owner->binary(Binary::Add, a, b); }
inline Term operator-(Term a, Term b) { return a.owner->binary(Binary::Subtract, a, b); }
inline Term operator*(Term a, Term b) { return a.owner->binary(Binary::Multiply, a, b); }
inline Term operator+(Term a, int64_t b) { return a + a.owner->literal(b); }
inline Term operator-(Term a, int64_t b) { return a - a.owner->literal(b); }
inline Term operator*(Term a, int64_t b) { return a * a.owner->literal(b); }
/// Of a value that is not negative, by one that is positive; so is `%`.
inline Term operator/(Term a, Term b) { return a.owner->quotient(a, b); }
inline Term operator%(Term a, Term b) { return a.owner->remainder(a, b); }
inline Term operator/(Term a, int64_t b) { return a / a.owner->literal(b); }
inline Term operator%(Term a, int64_t b) { return a % a.owner->literal(b); }
inline Term ceilDivide(Term a, int64_t b) { return (a + (b - 1)) / b; }

/// Erases what nothing in `block` uses, in nested regions too.
void eraseDeadCode(mlir::Block &block);

} // namespace waiops::lowering
