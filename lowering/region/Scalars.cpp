#include "lowering/region/Scalars.h"

#include "dialect/ir/KernelOps.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

#include <bit>

namespace waiops::lowering {
namespace {

namespace arith = mlir::arith;
namespace scf = mlir::scf;

template <class Op> const void *keyOf() { return mlir::TypeID::get<Op>().getAsOpaquePointer(); }

bool below(const Range &a, const Range &b) {
  return Range::all([](Interval x, Interval y) { return x.hi <= y.lo; }, a, b);
}

bool isPowerOfTwo(Interval x) {
  return x.lo == x.hi && x.lo > 0 && std::has_single_bit(uint64_t(x.lo));
}

} // namespace

Scalars::Scalars(mlir::Block *block, mlir::Location location)
    : ops(location.getContext()), block(block), where(location) {
  if (block->mightHaveTerminator())
    ops.setInsertionPoint(block->getTerminator());
  else
    ops.setInsertionPointToEnd(block);
}

Term Scalars::once(const Key &key, const Range &range, llvm::function_ref<mlir::Value()> create) {
  if (auto found = built.find(key); found != built.end())
    return wrap(found->second);
  mlir::Value value = create();
  ranges.set(value, range);
  built[key] = value;
  history.push_back(key);
  return wrap(value);
}

void Scalars::inside(mlir::Block *nested, llvm::function_ref<Term()> build) {
  mlir::OpBuilder::InsertionGuard guard(ops);
  size_t mark = history.size();
  ops.setInsertionPointToEnd(nested);
  scf::YieldOp::create(ops, where, build().value);
  for (; history.size() > mark; history.pop_back())
    built.erase(history.back());
}

Term Scalars::constant(mlir::Type type, const Range &known) {
  if (std::optional<int64_t> value = known.constant()) {
    mlir::IntegerAttr attribute =
        type.isInteger(1) ? ops.getBoolAttr(*value != 0) : ops.getIntegerAttr(type, *value);
    return once({keyOf<arith::ConstantOp>(), {}, {}, {}, {}, attribute}, known,
                [&] { return arith::ConstantOp::create(ops, where, attribute); });
  }
  if (type.isInteger(1)) {
    Term values = constant(ops.getI64Type(), known), one = literal(1);
    return once({keyOf<ir::PerColumnOp>(), values.value, {}, {}, {}, {}}, known, [&] {
      return arith::CmpIOp::create(ops, where, arith::CmpIPredicate::eq, values.value, one.value);
    });
  }
  mlir::DenseI64ArrayAttr values = ops.getDenseI64ArrayAttr(known.values());
  return once({keyOf<ir::PerColumnOp>(), {}, {}, {}, {}, values}, known,
              [&] { return ir::PerColumnOp::create(ops, where, type, values); });
}

Term Scalars::truth(const Range &known) { return constant(ops.getI1Type(), known); }

Term Scalars::perColumn(llvm::ArrayRef<int64_t> values) {
  return constant(ops.getI64Type(), Range::exactly(values));
}

Term Scalars::parameter(Term size) {
  const Range &range = size.range();
  if (range.isKnown())
    return perColumn(range.values());
  return once({keyOf<ir::ParameterOp>(), size.value, {}, {}, {}, {}}, range, [&] {
    return ir::ParameterOp::create(ops, where, ops.getI64Type(), size.value,
                                   range.toPairs(ops.getContext()), nullptr);
  });
}

Term Scalars::argument(const Range &range) {
  return within(wrap(block->addArgument(ops.getI64Type(), where)), range);
}

Term Scalars::within(Term x, const Range &range) {
  if (Range::all([](Interval has, Interval promised) { return promised.contains(has); }, x.range(),
                 range))
    return x;
  Range tighter = intersect(x.range(), range);
  if (tighter.isKnown())
    return perColumn(tighter.values());
  mlir::DenseI64ArrayAttr pairs = tighter.toPairs(ops.getContext());
  return once({keyOf<ir::AssumeOp>(), x.value, {}, {}, {}, pairs}, tighter,
              [&] { return ir::AssumeOp::create(ops, where, ops.getI64Type(), x.value, pairs); });
}

bool Scalars::knowsProductFits(Term a, Term b) {
  // A result that may wrap has every integer for its range.
  return apply(Binary::Multiply, a.range(), b.range()).hull() != Range().hull();
}

std::optional<Term> Scalars::simplify(Binary kind, Term a, Term b) {
  const Range &left = a.range(), &right = b.range();
  std::optional<int64_t> number = right.constant();
  switch (kind) {
  case Binary::Add:
    if (auto inner = a.value.getDefiningOp<arith::AddIOp>();
        inner && right.isKnown() && wrap(inner.getRhs()).range().isKnown())
      return wrap(inner.getLhs()) + (wrap(inner.getRhs()) + b);
    break;
  case Binary::Subtract:
    if (right.isKnown())
      return a + (literal(0) - b);
    return a == b ? std::optional(literal(0)) : std::nullopt;
  case Binary::Multiply:
  case Binary::FloorDivide:
    return number == 1 ? std::optional(a) : std::nullopt;
  case Binary::And:
    if (number && isPowerOfTwo(apply(Binary::Add, right[0], {1, 1})) &&
        Interval{0, *number}.contains(left.hull()))
      return a;
    return std::nullopt;
  case Binary::Min:
  case Binary::Max:
    if (below(left, right) || a == b)
      return kind == Binary::Min ? a : b;
    if (below(right, left))
      return kind == Binary::Min ? b : a;
    return std::nullopt;
  case Binary::Quotient:
    if (number && isPowerOfTwo(right[0]))
      return shiftRight(a, literal(std::countr_zero(uint64_t(*number))));
    return std::nullopt;
  case Binary::Remainder:
    if (Range::all([](Interval n, Interval d) { return n.hi < d.lo; }, left, right))
      return a;
    return number && isPowerOfTwo(right[0]) ? std::optional(bitAnd(a, b - 1)) : std::nullopt;
  default:
    break;
  }
  return number == 0 ? std::optional(a) : std::nullopt;
}

Term Scalars::binary(Binary kind, Term a, Term b) {
  if (isCommutative(kind) && a.range().isKnown())
    std::swap(a, b);
  Range range = apply(kind, a.range(), b.range());
  mlir::Type type = a.value.getType();
  if (type.isInteger(1) && kind == Binary::Or && b.range().constant() == 1)
    return b;
  if (range.isKnown())
    return constant(type, range);
  if (std::optional<Term> simpler = simplify(kind, a, b))
    return *simpler;
  const void *name = nameOf(kind, ops.getContext()).getAsOpaquePointer();
  return once({name, a.value, b.value, {}, {}, {}}, range,
              [&] { return createBinary(ops, where, kind, a.value, b.value); });
}

Term Scalars::test(arith::CmpIPredicate predicate, Term a, Term b) {
  Range range = compare(predicate, a.range(), b.range());
  if (range.isKnown())
    return truth(range);
  mlir::Attribute which = ops.getI64IntegerAttr(int64_t(predicate));
  return once({keyOf<arith::CmpIOp>(), a.value, b.value, {}, {}, which}, range,
              [&] { return arith::CmpIOp::create(ops, where, predicate, a.value, b.value); });
}

Term Scalars::select(Term condition, Term ifTrue, Term ifFalse) {
  if (std::optional<int64_t> taken = condition.range().constant())
    return *taken != 0 ? ifTrue : ifFalse;
  if (ifTrue == ifFalse)
    return ifTrue;
  Range range = choose(condition.range(), ifTrue.range(), ifFalse.range());
  if (range.isKnown())
    return constant(ifTrue.value.getType(), range);
  return once(
      {keyOf<arith::SelectOp>(), condition.value, ifTrue.value, ifFalse.value, {}, {}}, range, [&] {
        return arith::SelectOp::create(ops, where, condition.value, ifTrue.value, ifFalse.value);
      });
}

Term Scalars::isqrt(Term x) {
  if (x.range().fits32()) {
    mlir::Value root = ir::RootOp::create(ops, where, ops.getI64Type(), x.value);
    const Range &range = ranges.of(root);
    return range.isKnown() ? perColumn(range.values()) : wrap(root);
  }
  // One bit of the root a step. A trial's square can pass 2^63, so it is compared unsigned.
  int64_t bits = (std::bit_width(uint64_t(x.range().hull().hi)) + 1) / 2;
  Interval roots{0, (int64_t(1) << bits) - 1};
  Term zero = literal(0), end = literal(bits), one = literal(1);
  auto loop = scf::ForOp::create(ops, where, zero.value, end.value, one.value, zero.value);
  inside(loop.getBody(), [&] {
    Term root = within(wrap(loop.getRegionIterArg(0)), roots);
    Term trial =
        binary(Binary::Or, root, shiftLeft(one, literal(bits - 1) - wrap(loop.getInductionVar())));
    return select(test(arith::CmpIPredicate::ult, x, trial * trial), root, trial);
  });
  return within(wrap(loop.getResult(0)), roots);
}

Term Scalars::fold(ops::Fold fold, Term count, llvm::function_ref<Term(Term)> body) {
  Term zero = literal(0);
  if (count.range().hull().hi == 1)
    return body(zero);
  // The first value of a minimum or a maximum is set below, once the terms' range is known.
  auto loop = scf::ForOp::create(ops, where, zero.value, count.value, literal(1).value, zero.value);
  Range range;
  inside(loop.getBody(), [&] {
    Term term = body(wrap(loop.getInductionVar()));
    Term soFar = wrap(loop.getRegionIterArg(0));
    if (fold == ops::Fold::Sum) {
      range = Range::map(
          [](Interval each, Interval n) {
            return apply(Binary::Multiply, each, Interval{1, std::max<int64_t>(n.hi, 1)});
          },
          term.range(), count.range());
      return soFar + term;
    }
    range = term.range().hull();
    return binary(fold == ops::Fold::Min ? Binary::Min : Binary::Max, within(soFar, range), term);
  });
  if (fold != ops::Fold::Sum) {
    mlir::OpBuilder before(loop);
    int64_t first = fold == ops::Fold::Min ? range[0].hi : range[0].lo;
    loop.getInitArgsMutable().assign(arith::ConstantIntOp::create(before, where, first, 64));
  }
  return within(wrap(loop.getResult(0)), range);
}

Term Scalars::branch(Term condition, llvm::function_ref<Term()> ifTrue,
                     llvm::function_ref<Term()> ifFalse) {
  auto choice = scf::IfOp::create(ops, where, ops.getI64Type(), condition.value, true);
  inside(choice.thenBlock(), ifTrue);
  inside(choice.elseBlock(), ifFalse);
  return wrap(choice.getResult(0));
}

Term Scalars::read(mlir::Value buffer, Term channel, Term row, Term column) {
  Range range = rangeOfRead(buffer, channel.range());
  if (range.isKnown())
    return perColumn(range.values());
  return once({keyOf<ir::ReadOp>(), buffer, channel.value, row.value, column.value, {}}, range,
              [&] {
                return ir::ReadOp::create(ops, where, ops.getI64Type(), buffer, channel.value,
                                          row.value, column.value, nullptr);
              });
}

Term Scalars::lookup(const ops::Constants &list, Term index) {
  Interval indices{0, list.size() - 1};
  index = within(index, indices);
  if (index.range().isKnown()) {
    std::vector<int64_t> values = index.range().values();
    for (int64_t &value : values)
      value = list[value];
    return perColumn(values);
  }
  Range range = list.range();
  if (range.isKnown())
    return literal(list[0]);

  mlir::DenseI64ArrayAttr values;
  mlir::StringAttr resource;
  int elementBytes = list.elementBytes();
  if (list.resource().empty() || list.size() <= kLongestInlineList) {
    std::vector<int64_t> entries(list.size());
    for (int64_t i = 0; i < list.size(); ++i)
      entries[i] = list[i];
    values = ops.getDenseI64ArrayAttr(entries);
    elementBytes = range.fits32() ? 4 : 8;
  } else {
    resource = ops.getStringAttr(list.resource());
  }
  mlir::Attribute which = values ? mlir::Attribute(values) : resource;
  return once({keyOf<ir::LookupOp>(), index.value, {}, {}, {}, which}, range, [&] {
    return ir::LookupOp::create(ops, where, ops.getI64Type(), index.value, values, resource,
                                ops.getI64IntegerAttr(list.size()),
                                ops.getI64IntegerAttr(elementBytes),
                                range.toPairs(ops.getContext()), nullptr);
  });
}

void eraseDeadCode(mlir::Block &block) {
  for (mlir::Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (mlir::isOpTriviallyDead(&op)) {
      op.erase();
      continue;
    }
    for (mlir::Region &region : op.getRegions())
      for (mlir::Block &nested : region)
        eraseDeadCode(nested);
  }
}

} // namespace waiops::lowering
