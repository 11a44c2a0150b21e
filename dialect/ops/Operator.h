// Any operator of SPEC §4, and what can be asked of all of them. Internal.
#pragma once

#include "dialect/ops/Attention.h"
#include "dialect/ops/Binary.h"
#include "dialect/ops/Channels.h"
#include "dialect/ops/Constant.h"
#include "dialect/ops/Conv.h"
#include "dialect/ops/Crop.h"
#include "dialect/ops/FullyConnected.h"
#include "dialect/ops/MaxPool.h"
#include "dialect/ops/Normalise.h"
#include "dialect/ops/Pad.h"
#include "dialect/ops/Reduce.h"
#include "dialect/ops/Rescale.h"
#include "dialect/ops/Shuffle.h"
#include "dialect/ops/Table.h"
#include "dialect/ops/Unary.h"
#include "dialect/ops/Warp.h"

namespace waiops::ops {

using Operator =
    std::variant<Conv, ConvTranspose, FullyConnected, Gram, Apply, Add, Sub, Mul, Min, Max, Div,
                 Abs, Isqrt, Clamp, Rescale, Leaky, Bucketize, Table, L2norm, Softmax, Mean, Reduce,
                 Concat, Take, Expand, MaxPool, Pad, PadSame, PadRep, Crop, CropTo, PixelShuffle,
                 PixelUnshuffle, SubposSplit, SubposMerge, Warp, Constant>;

/// An operator that has `term`, `statisticFold`, `statisticWidth` and `positions`.
template <class Op>
concept HasStatistics = requires(const Op &op) { op.statistics(); };

template <class Op> Access accessOf(const Op &op) {
  if constexpr (requires { op.access(); })
    return op.access();
  else
    return Op::kAccess;
}

template <class Op> int statisticsOf(const Op &op) {
  if constexpr (HasStatistics<Op>)
    return op.statistics();
  else
    return 0;
}

Access accessOf(const Operator &op);
int statisticsOf(const Operator &op);
std::string_view nameOf(const Operator &op);
Arity arityOf(const Operator &op);

/// The operator of that name, with every field at its default.
std::optional<Operator> operatorNamed(std::string_view name);
std::vector<std::string_view> operatorNames();

/// Views of the operator's members.
Fields fieldsOf(Operator &op);
/// Those that a writer must spell out: the required ones, and those not at their defaults. The
/// views are only to be read.
Fields writtenFieldsOf(const Operator &op);

/// The rules among the operator's fields, which must each be in range.
void checkFields(const Operator &op, Requirements &requirements);
/// The graph rules, for a count of operands that the arity allows. Gives the results' channels.
int64_t connect(Operator &op, Wiring &wiring);
/// Tells an operator that reduces over positions how many the load-time plan gives it.
void setPositions(Operator &op, int64_t positions);
/// What was set, or 0.
int64_t positionsOf(const Operator &op);

template <class S> Sides<S> sidesOf(const Operator &op, S &s, std::span<const Sides<S>> operands) {
  return std::visit([&](const auto &rules) -> Sides<S> { return rules.sides(s, operands); }, op);
}

} // namespace waiops::ops
