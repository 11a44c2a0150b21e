// Builds one native function from arith, vector, scf and LLVM operations. Internal.
#pragma once

#include "lowering/region/Binary.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/BuiltinOps.h>

namespace waiops::lowering::cpu {

class Emitter;

/// A vector of integers, or a scalar that stands for the same integer in every lane.
struct Lanes {
  Emitter *owner = nullptr;
  mlir::Value value;

  /// 1 for a scalar.
  int64_t count() const;
  unsigned bits() const;
  /// Of a scalar that is known now.
  std::optional<int64_t> constant() const;
};

using Values = llvm::SmallVector<Lanes>;

/// Of a byte. Nothing is assumed of its alignment.
struct Address {
  Emitter *owner = nullptr;
  mlir::Value value;

  Address operator+(int64_t bytes) const;
  /// `index` is an unsigned scalar. The product may pass 32 bits.
  Address at(Lanes index, int64_t strideBytes) const;
};

class Emitter {
public:
  using Predicate = mlir::arith::CmpIPredicate;

  /// Adds a function with the signature that Bundle.fbs gives to kernels.
  Emitter(mlir::ModuleOp module, llvm::StringRef name);
  Emitter(const Emitter &) = delete;
  Emitter &operator=(const Emitter &) = delete;

  Address binding(int64_t index);
  Lanes parameter(int64_t index);
  Lanes workgroup();
  /// A part of the scratch memory that no earlier call gave, starting a cache line.
  Address scratch(int64_t bytes);
  int64_t scratchBytes() const { return scratchUsed; }
  mlir::Operation *function() const { return made; }

  Lanes number(int64_t value, unsigned bits = 32);
  Lanes numbers(llvm::ArrayRef<int64_t> values);
  Lanes binary(Binary kind, Lanes a, Lanes b);
  Lanes min(Lanes a, Lanes b) { return binary(Binary::Min, a, b); }
  Lanes max(Lanes a, Lanes b) { return binary(Binary::Max, a, b); }
  Lanes min(Lanes a, int64_t b) { return min(a, number(b, a.bits())); }
  Lanes max(Lanes a, int64_t b) { return max(a, number(b, a.bits())); }
  Lanes unsignedMin(Lanes a, int64_t b);
  Lanes compare(Predicate predicate, Lanes a, Lanes b);
  Lanes less(Lanes a, Lanes b) { return compare(Predicate::slt, a, b); }
  Lanes less(Lanes a, int64_t b) { return less(a, number(b, a.bits())); }
  Lanes select(Lanes condition, Lanes ifTrue, Lanes ifFalse);
  Lanes resize(Lanes x, unsigned bits, bool isSigned = true);
  /// The results of an element-wise operation on scalars, for these operands.
  Values apply(mlir::Operation *scalarOp, llvm::ArrayRef<Lanes> operands);
  /// As waiops.root.
  Lanes root(Lanes x);

  Lanes splat(Lanes x, int64_t count);
  Lanes firstLane(Lanes x);
  Lanes any(Lanes conditions);
  Lanes shuffle(Lanes a, Lanes b, llvm::ArrayRef<int64_t> mask);
  /// A vector's bytes as elements of another width.
  Lanes bitcast(Lanes x, unsigned bits);
  /// An LLVM intrinsic that gives `count` 32-bit lanes.
  Lanes intrinsic(llvm::StringRef name, int64_t count, llvm::ArrayRef<Lanes> operands);
  /// `x`, in a register of this inline-assembly class. LLVM neither sees nor moves code through it.
  Lanes pin(Lanes x, llvm::StringRef registerClass);

  Lanes load(Address from, unsigned bits, int64_t count = 1);
  /// Element `index` of an array at `base`, for each lane. A 32-bit index is below 2^31.
  Lanes gather(Address base, Lanes index, unsigned bits);
  void store(Address to, Lanes x);
  /// For a word that other threads may set too.
  void storeAtomically(Address to, Lanes x);

  /// Bounds are signed scalars. `body` gives the values that the next turn gets.
  Values loop(Lanes begin, Lanes end, Lanes step, const Values &first,
              llvm::function_ref<Values(Lanes, const Values &)> body);
  void loop(Lanes begin, Lanes end, llvm::function_ref<void(Lanes)> body);
  void loop(Lanes count, llvm::function_ref<void(Lanes)> body) {
    loop(number(0, count.bits()), count, body);
  }
  void loop(int64_t count, llvm::function_ref<void(Lanes)> body) { loop(number(count), body); }
  /// Both sides give values of the same types.
  Values branch(Lanes condition, llvm::function_ref<Values()> ifTrue,
                llvm::function_ref<Values()> ifFalse);
  void when(Lanes condition, llvm::function_ref<void()> body);

private:
  friend struct Address;

  mlir::Type typeOf(unsigned bits, int64_t count);
  mlir::Value offset(mlir::Value pointer, mlir::Value index, unsigned elementBits);
  Values wrap(mlir::ValueRange values);
  /// Splats the operands to one count of lanes, and folds the operation if it can.
  Values create(mlir::OperationName name, llvm::ArrayRef<Lanes> operands,
                llvm::ArrayRef<unsigned> resultBits,
                llvm::ArrayRef<mlir::NamedAttribute> attributes = {});

  mlir::OpBuilder builder;
  mlir::Location location;
  mlir::Operation *made;
  mlir::Block *entry;
  int64_t scratchUsed = 0;
};

inline Lanes operator+(Lanes a, Lanes b) { return a.owner->binary(Binary::Add, a, b); }
inline Lanes operator-(Lanes a, Lanes b) { return a.owner->binary(Binary::Subtract, a, b); }
inline Lanes operator*(Lanes a, Lanes b) { return a.owner->binary(Binary::Multiply, a, b); }
inline Lanes operator&(Lanes a, Lanes b) { return a.owner->binary(Binary::And, a, b); }
inline Lanes operator|(Lanes a, Lanes b) { return a.owner->binary(Binary::Or, a, b); }
/// Unsigned, as is `%`.
inline Lanes operator/(Lanes a, Lanes b) { return a.owner->binary(Binary::Quotient, a, b); }
inline Lanes operator%(Lanes a, Lanes b) { return a.owner->binary(Binary::Remainder, a, b); }

inline Lanes withNumber(Binary kind, Lanes a, int64_t b) {
  return a.owner->binary(kind, a, a.owner->number(b, a.bits()));
}
inline Lanes operator+(Lanes a, int64_t b) { return withNumber(Binary::Add, a, b); }
inline Lanes operator-(Lanes a, int64_t b) { return withNumber(Binary::Subtract, a, b); }
inline Lanes operator*(Lanes a, int64_t b) { return withNumber(Binary::Multiply, a, b); }
inline Lanes operator/(Lanes a, int64_t b) { return withNumber(Binary::Quotient, a, b); }
inline Lanes operator%(Lanes a, int64_t b) { return withNumber(Binary::Remainder, a, b); }
inline Lanes operator^(Lanes a, int64_t b) { return withNumber(Binary::Xor, a, b); }
inline Lanes operator<<(Lanes a, int64_t b) { return withNumber(Binary::ShiftLeft, a, b); }
inline Lanes operator>>(Lanes a, int64_t b) { return withNumber(Binary::ShiftRight, a, b); }
inline Lanes ceilDivide(Lanes a, int64_t b) { return (a + (b - 1)) / b; }

} // namespace waiops::lowering::cpu
