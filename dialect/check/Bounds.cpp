#include "dialect/check/Bounder.h"
#include "dialect/check/ProductSums.h"
#include "dialect/check/RunHulls.h"
#include "dialect/ops/Checked.h"

#include <utility>

namespace waiops {
namespace {

/// A graph that loads can be bounded in 64 bits, which is many times faster.
class QuickBounder : public BounderOn<QuickBounder, ops::Checked> {
public:
  using BounderOn::BounderOn;

  Value literal(int64_t number) { return {number, inexact}; }
  static Interval narrow(const auto &range, std::string_view) {
    return {int64_t(range.lo), int64_t(range.hi)};
  }
  bool gaveUp() const { return inexact; }
  /// Without a branch, which a binary search would mispredict at every other step.
  Value select(bool test, Value x, Value y) {
    return literal(int64_t(y) ^ ((int64_t(x) ^ int64_t(y)) & -int64_t(test)));
  }

  /// An entry that passes 64 bits stands as every integer, and matters only in a run that has it.
  template <class Rule> auto hulls(int64_t count, Rule rule) {
    std::vector<Interval> entries(count);
    bool allExact = true;
    for (int64_t index = 0; index < count; ++index) {
      entries[index] = narrow(rule(index), "entry");
      if (std::exchange(inexact, false)) {
        entries[index] = ops::kAnyInteger;
        allExact = false;
      }
    }
    return [this, allExact, runs = RunHulls(std::move(entries))](Value first, Value end) {
      Interval all = first < end ? runs(int64_t(first), int64_t(end) - 1) : Interval{};
      inexact |= !allExact && all == ops::kAnyInteger;
      return Range{literal(all.lo), literal(all.hi)};
    };
  }

private:
  bool inexact = false;
};

static_assert(ops::Bounder<QuickBounder>);

Interval hullOfField(const ops::Field &field) {
  return std::visit(
      ops::Overloaded{[](int64_t *value) { return Interval{*value, *value}; },
                      [](std::optional<int64_t> *value) { return Interval{**value, **value}; },
                      [](ops::Constants *list) { return list->hullWithZero(); },
                      [](auto) { return Interval{}; }},
      field.slot);
}

void addConstants(const ops::Operator &op, DerivedBounds &bounds) {
  for (const ops::Field &field : ops::writtenFieldsOf(op)) {
    if (field.role == ops::Field::Role::Parameter)
      continue;
    Interval constants = hullOfField(field);
    for (Interval &all : field.role == ops::Field::Role::Product ? bounds.products : bounds.working)
      all = hull(all, constants);
  }
}

/// Whether channels whose operands have the same bounds may still differ in their own.
bool tellsChannelsApart(const ops::Operator &op) {
  if (std::holds_alternative<ops::Table>(op) || std::holds_alternative<ops::Bucketize>(op))
    return false; // all channels share the list
  return std::holds_alternative<ops::Concat>(op) ||
         std::ranges::any_of(ops::writtenFieldsOf(op), [](const ops::Field &field) {
           auto *const *list = std::get_if<ops::Constants *>(&field.slot);
           return list && (*list)->size() > 1;
         });
}

Result<DerivedBounds> runRule(const ops::Operator &op, std::span<const BoundsView> operands,
                              int64_t channels) {
  QuickBounder quick(operands, channels);
  Result<DerivedBounds> bounds = quick.run(op);
  if (!quick.gaveUp())
    return bounds;
  return deriveWideBounds(op, operands, channels, bounds ? std::move(*bounds) : DerivedBounds());
}

/// With its sums known, fully_connected or apply is bounded as a fully_connected that has them for
/// weights, and one input that is 1. Its own rule then words the overflow of any channel left.
Result<DerivedBounds> runOnSums(const ops::Operator &op, std::span<const BoundsView> operands,
                                int64_t channels, BoundsView sums) {
  const Interval one[] = {{1, 1}};
  const BoundsView summed[] = {one, sums, operands.back()};
  ops::FullyConnected adding{
      .channels = std::ssize(sums), .inputChannels = 1, .hasBias = operands.size() == 3};
  Result<DerivedBounds> bounds = runRule(adding, summed, adding.channels);
  if (!bounds || adding.channels == channels)
    return bounds;
  return deriveWideBounds(op, operands, channels, std::move(*bounds));
}

} // namespace

Result<DerivedBounds> deriveBounds(const ops::Operator &op, std::span<const BoundsView> operands,
                                   int64_t channels) {
  bool alike = std::ranges::all_of(operands, [](BoundsView all) { return all.size() == 1; });
  int64_t distinct = channels > 1 && alike && !tellsChannelsApart(op) ? 1 : channels;
  std::vector<Interval> sums = productSumsOf(op, operands, distinct);
  Result<DerivedBounds> bounds =
      sums.empty() ? runRule(op, operands, distinct) : runOnSums(op, operands, distinct, sums);
  if (!bounds)
    return bounds;
  for (std::vector<Interval> *list : {&bounds->result, &bounds->working, &bounds->products})
    list->resize(channels, Interval(list->front()));
  addConstants(op, *bounds);
  return bounds;
}

Status checkFits32(const DerivedBounds &bounds) {
  for (size_t channel = 0; channel < bounds.result.size(); ++channel) {
    if (!bounds.result[channel].fits32())
      return loadRefusal(Code::Overflow, 8, "channel ", channel, " has the bound ",
                         describe(bounds.result[channel]), ", which does not fit 32 bits");
    if (!bounds.working[channel].fits32())
      return loadRefusal(Code::Overflow, 8, "channel ", channel,
                         " has working values and constants in ", describe(bounds.working[channel]),
                         ", which does not fit 32 bits");
  }
  return ok();
}

} // namespace waiops
