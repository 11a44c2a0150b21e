// waiops-pair-words: 64-bit arithmetic as a low and a high word, for targets with no 64-bit type.

#include "dialect/ir/KernelOps.h"
#include "lowering/passes/Passes.h"
#include "lowering/region/Ranges.h"
#include "lowering/region/Rebuilder.h"

#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/IR/Matchers.h>

namespace waiops::lowering {

#define GEN_PASS_DEF_PAIRWORDS
#include "lowering/passes/Passes.h.inc"

namespace {

namespace arith = mlir::arith;
namespace scf = mlir::scf;
using mlir::Operation;
using mlir::Value;
using Predicate = arith::CmpIPredicate;

struct Pair {
  Value low, high;
  bool extended = false; ///< Whether `high` only repeats the sign of `low`.
};

/// The arithmetic itself.
class PairArithmetic {
public:
  PairArithmetic(mlir::OpBuilder &builder, mlir::Location location)
      : builder(builder), location(location) {}

  Value number(int64_t value) {
    return arith::ConstantIntOp::create(builder, location, int32_t(value), 32);
  }
  Pair constant(int64_t value) {
    return {number(value), number(value >> 32), value == int32_t(value)};
  }
  Pair extend(Value low) { return {low, word(Binary::ShiftRight, low, 31), true}; }

  Pair select(Value condition, Pair a, Pair b) {
    return {select(condition, a.low, b.low), select(condition, a.high, b.high),
            a.extended && b.extended};
  }

  Value compare(Predicate predicate, Pair a, Pair b) {
    Value tied = test(Predicate::eq, a.high, b.high);
    if (predicate == Predicate::eq)
      return word(Binary::And, tied, test(Predicate::eq, a.low, b.low));
    assert(predicate == Predicate::slt || predicate == Predicate::ult);
    Value byLow = test(Predicate::ult, a.low, b.low), byHigh = test(predicate, a.high, b.high);
    return select(tied, byLow, byHigh);
  }

  /// `amount` is the range of a shift's second operand.
  Pair binary(Binary kind, Pair a, Pair b, Interval amount) {
    switch (kind) {
    case Binary::Add:
      return add(a, b);
    case Binary::Subtract:
      return subtract(a, b);
    case Binary::Multiply:
      return multiply(a, b);
    case Binary::Min:
      return select(compare(Predicate::slt, a, b), a, b);
    case Binary::Max:
      return select(compare(Predicate::slt, a, b), b, a);
    case Binary::Quotient:
      return divide(a, b).first;
    case Binary::Remainder:
      return divide(a, b).second;
    default:
      if (isShift(kind))
        return shift(kind, a, b.low, amount);
      return {word(kind, a.low, b.low), word(kind, a.high, b.high)};
    }
  }

private:
  Value word(Binary kind, Value a, Value b) {
    bool neutral = kind == Binary::Add || kind == Binary::Or || isShift(kind);
    if (neutral && mlir::matchPattern(b, mlir::m_Zero()))
      return a;
    if (neutral && !isShift(kind) && mlir::matchPattern(a, mlir::m_Zero()))
      return b;
    return createBinary(builder, location, kind, a, b);
  }
  Value word(Binary kind, Value a, int64_t b) { return word(kind, a, number(b)); }
  Value test(Predicate predicate, Value a, Value b) {
    return arith::CmpIOp::create(builder, location, predicate, a, b);
  }
  Value select(Value condition, Value a, Value b) {
    return arith::SelectOp::create(builder, location, condition, a, b);
  }
  Value carry(Value below, Value above) {
    Value wrapped = test(Predicate::ult, below, above), one = number(1);
    return select(wrapped, one, number(0));
  }

  Pair add(Pair a, Pair b) {
    Value low = word(Binary::Add, a.low, b.low), high = word(Binary::Add, a.high, b.high);
    return {low, word(Binary::Add, high, carry(low, a.low))};
  }

  Pair subtract(Pair a, Pair b) {
    Value low = word(Binary::Subtract, a.low, b.low), high = word(Binary::Subtract, a.high, b.high);
    return {low, word(Binary::Subtract, high, carry(a.low, b.low))};
  }

  Pair multiply(Pair a, Pair b) {
    if (a.extended && b.extended) {
      auto product = arith::MulSIExtendedOp::create(builder, location, a.low, b.low);
      return {product.getLow(), product.getHigh()};
    }
    auto product = arith::MulUIExtendedOp::create(builder, location, a.low, b.low);
    Value high = word(Binary::Add, product.getHigh(), word(Binary::Multiply, a.low, b.high));
    return {product.getLow(), word(Binary::Add, high, word(Binary::Multiply, a.high, b.low))};
  }

  /// A word may only be shifted by 0 to 31, so what crosses between the two goes in two steps.
  Pair shift(Binary kind, Pair a, Value bits, Interval amount) {
    bool known = amount.lo == amount.hi;
    Value part = known ? number(amount.lo & 31) : word(Binary::And, bits, 31);
    Value rest = known ? number(~amount.lo & 31) : word(Binary::Xor, part, 31);
    Pair near, far;
    if (kind == Binary::ShiftLeft) {
      Value low = word(kind, a.low, part), high = word(kind, a.high, part);
      Value crossing =
          word(Binary::ShiftRightLogical, word(Binary::ShiftRightLogical, a.low, 1), rest);
      near = {low, word(Binary::Or, high, crossing)};
      far = {number(0), low};
    } else {
      Value low = word(Binary::ShiftRightLogical, a.low, part), high = word(kind, a.high, part);
      Value crossing = word(Binary::ShiftLeft, word(Binary::ShiftLeft, a.high, 1), rest);
      near = {word(Binary::Or, low, crossing), high};
      far = kind == Binary::ShiftRight ? extend(high) : Pair{high, number(0)};
    }
    if (amount.hi < 32 || amount.lo >= 32)
      return amount.hi < 32 ? near : far;
    return select(test(Predicate::ult, bits, number(32)), near, far);
  }

  /// Long division. The dividend leaves the quotient's pair at the top as the quotient enters it.
  /// The divisor is below 2^63, so doubling a remainder cannot wrap.
  std::pair<Pair, Pair> divide(Pair n, Pair d) {
    Value zero = number(0), bits = number(64), one = number(1);
    auto loop = scf::ForOp::create(builder, location, zero, bits, one,
                                   mlir::ValueRange{n.low, n.high, zero, zero});
    mlir::OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(loop.getBody());
    auto carried = loop.getRegionIterArgs();
    Pair quotient = shift(Binary::ShiftLeft, {carried[0], carried[1]}, one, {1, 1});
    Pair rest = shift(Binary::ShiftLeft, {carried[2], carried[3]}, one, {1, 1});
    rest.low = word(Binary::Or, rest.low, word(Binary::ShiftRightLogical, carried[1], 31));
    Value tooSmall = compare(Predicate::ult, rest, d);
    rest = select(tooSmall, rest, subtract(rest, d));
    quotient.low = word(Binary::Or, quotient.low, select(tooSmall, zero, one));
    scf::YieldOp::create(builder, location,
                         mlir::ValueRange{quotient.low, quotient.high, rest.low, rest.high});
    return {{loop.getResult(0), loop.getResult(1)}, {loop.getResult(2), loop.getResult(3)}};
  }

  mlir::OpBuilder &builder;
  mlir::Location location;
};

bool isWide(Value value) { return value.getType().isInteger(64); }

/// Builds the copy of a narrowed region that has no i64.
class Pairing : public Rebuilder {
public:
  explicit Pairing(mlir::Region &region) : Rebuilder(region), math(builder, location) {}

private:
  Types typesOf(Value old) override { return Types(isWide(old) ? 2 : 1, builder.getI32Type()); }

  Values valuesOf(Value old, mlir::TypeRange) override {
    if (!isWide(old))
      return {words.lookup(old)};
    return {pairs.at(old).low, pairs.at(old).high};
  }

  void bind(Value old, mlir::ValueRange values) override {
    if (isWide(old))
      pairs[old] = {values[0], values[1]};
    else
      words.map(old, values[0]);
  }

  void rewrite(Operation *op) override {
    if (op->getNumResults() == 1 && isWide(op->getResult(0)))
      pairs.try_emplace(op->getResult(0), rewriteWide(op));
    else if (mlir::isa<arith::TruncIOp>(op))
      words.map(op->getResult(0), pairs.at(op->getOperand(0)).low);
    else if (auto test = mlir::dyn_cast<arith::CmpIOp>(op); test && isWide(test.getLhs()))
      words.map(test.getResult(), math.compare(test.getPredicate(), pairs.at(test.getLhs()),
                                               pairs.at(test.getRhs())));
    else
      builder.clone(*op, words);
  }

  Pair rewriteWide(Operation *op) {
    if (auto constant = mlir::dyn_cast<arith::ConstantIntOp>(op))
      return math.constant(constant.value());
    if (mlir::isa<arith::ExtSIOp>(op))
      return math.extend(words.lookup(op->getOperand(0)));
    if (mlir::isa<arith::ExtUIOp>(op))
      return {words.lookup(op->getOperand(0)), math.number(0)};
    if (auto select = mlir::dyn_cast<arith::SelectOp>(op))
      return math.select(words.lookup(select.getCondition()), pairs.at(select.getTrueValue()),
                         pairs.at(select.getFalseValue()));
    Binary kind = binaryOf(op).value_or(Binary::Add);
    Interval amount = isShift(kind) ? ranges.of(op->getOperand(1)).hull() : Interval{};
    return math.binary(kind, pairs.at(op->getOperand(0)), pairs.at(op->getOperand(1)), amount);
  }

  PairArithmetic math;
  RangeAnalysis ranges;
  mlir::IRMapping words;
  llvm::DenseMap<Value, Pair> pairs;
};

struct PairWords : impl::PairWordsBase<PairWords> {
  void runOnOperation() override {
    if (machineOf(getOperation()).hasInt64())
      return;
    auto findWide = [](Operation *op) {
      return llvm::any_of(op->getResults(), isWide) ? mlir::WalkResult::interrupt()
                                                    : mlir::WalkResult::advance();
    };
    getOperation().walk<mlir::WalkOrder::PreOrder>([&](ir::KernelOp kernel) {
      for (mlir::Region &region : kernel->getRegions())
        if (region.walk(findWide).wasInterrupted() && !isWide(region.getArgument(0)))
          Pairing(region).run();
      return mlir::WalkResult::skip();
    });
  }
};

} // namespace
} // namespace waiops::lowering
