#include "dialect/check/Bounder.h"
#include "dialect/ops/Checked.h"

namespace waiops {
namespace {

/// Nearly every graph that loads can be bounded in 64 bits, which is many times faster.
class QuickBounder : public BounderOn<QuickBounder, ops::Checked> {
public:
  using BounderOn::BounderOn;

  Value literal(int64_t number) { return {number, inexact}; }
  static Interval narrow(const auto &range, std::string_view) {
    return {int64_t(range.lo), int64_t(range.hi)};
  }
  bool gaveUp() const { return inexact; }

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

/// These two cost a product for each pair of channels, and tell channels apart only by their
/// bounds.
bool hasEqualChannels(const ops::Operator &op, std::span<const BoundsView> operands) {
  return (std::holds_alternative<ops::FullyConnected>(op) ||
          std::holds_alternative<ops::Apply>(op)) &&
         std::ranges::all_of(operands, [](BoundsView bounds) { return bounds.size() == 1; });
}

} // namespace

Result<DerivedBounds> deriveBounds(const ops::Operator &op, std::span<const BoundsView> operands,
                                   int64_t channels) {
  int64_t distinct = hasEqualChannels(op, operands) ? 1 : channels;
  QuickBounder quick(operands, distinct);
  Result<DerivedBounds> bounds = quick.run(op);
  if (quick.gaveUp())
    bounds =
        deriveWideBounds(op, operands, distinct, bounds ? std::move(*bounds) : DerivedBounds());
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
