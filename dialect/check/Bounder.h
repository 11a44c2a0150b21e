// Runs a bound rule on actual integers. Internal to dialect/check.
#pragma once

#include "dialect/check/Bounds.h"
#include "dialect/check/Refusal.h"
#include "dialect/ops/Integers.h"

namespace waiops {

/// `Self` gives `literal` and `hulls`; `narrow`, which turns a Range into an Interval or calls
/// `overflow`; and `gaveUp`, which says that the channel in hand needs wider numbers.
template <class Self, class Number> class BounderOn : public ops::Integers<Self, Number> {
public:
  using Range = ops::Range<Self>;

  /// It starts after the channels that `done` has.
  BounderOn(std::span<const BoundsView> operands, int64_t channels, DerivedBounds done = {})
      : operands(operands), channels(channels), derived(std::move(done)) {}

  Result<DerivedBounds> run(const ops::Operator &op) {
    std::visit([this](const auto &rules) { rules.bound(this->self()); }, op);
    if (unproven)
      return *unproven;
    if (overflowed)
      return *overflowed;
    return std::move(derived);
  }

  auto operand(int index, int64_t channel) {
    Interval bound = boundAt(operands[index], channel);
    return Range{this->self().literal(bound.lo), this->self().literal(bound.hi)};
  }

  template <class Rule> void eachChannel(Rule rule) {
    derived.working.resize(channels);
    derived.products.resize(channels);
    // Only `unproven` could come before an overflow, and a rule has needs in all channels or none.
    for (current = std::ssize(derived.result); current < channels && (hasNeeds || !overflowed);
         ++current) {
      derived.working[current] = derived.products[current] = {};
      Interval bound = this->self().narrow(rule(current), "bound");
      if (this->self().gaveUp())
        return;
      derived.result.push_back(bound);
      widen(derived.working, bound);
    }
  }

  void forms(const auto &range) {
    widen(derived.working, this->self().narrow(range, "working value"));
  }
  void formsProduct(const auto &range) {
    widen(derived.products, this->self().narrow(range, "product"));
  }

  void needs(int operand, const auto &range, int64_t least) {
    hasNeeds = true;
    if (int64_t(range.lo) < least && !unproven)
      unproven = loadRefusal(Code::Unproven, 8, "channel ", current, " of operand ", operand,
                             " can be ", int64_t(range.lo), ", and must be at least ", least);
  }

protected:
  void overflow(std::string_view what, std::string_view lo, std::string_view hi) {
    if (!overflowed)
      overflowed = loadRefusal(Code::Overflow, 8, "channel ", current, " has the ", what, " [", lo,
                               ", ", hi, "], which does not fit 64 bits");
  }

private:
  void widen(std::vector<Interval> &hulls, Interval by) const {
    hulls[current] = hull(hulls[current], by);
  }

  std::span<const BoundsView> operands;
  int64_t channels, current = 0;
  DerivedBounds derived;
  bool hasNeeds = false;
  std::optional<Failure> unproven, overflowed;
};

/// As deriveBounds, less the constants, on integers too wide for any rule to pass. It starts
/// after the channels that `done` has.
Result<DerivedBounds> deriveWideBounds(const ops::Operator &op,
                                       std::span<const BoundsView> operands, int64_t channels,
                                       DerivedBounds done);

} // namespace waiops
