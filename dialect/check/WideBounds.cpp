#include "dialect/check/Bounder.h"

#include <boost/multiprecision/cpp_int.hpp>

namespace waiops {
namespace {

/// The widest bound is a sum of 2^32 products of two 64-bit integers, which needs 159 bits.
using Wide = boost::multiprecision::int256_t;

class WideBounder : public BounderOn<WideBounder, Wide> {
public:
  using BounderOn::BounderOn;

  static Wide literal(int64_t number) { return number; }
  static bool gaveUp() { return false; }

  Interval narrow(const auto &range, std::string_view what) {
    if (range.lo >= ops::kAnyInteger.lo && range.hi <= ops::kAnyInteger.hi)
      return {int64_t(range.lo), int64_t(range.hi)};
    overflow(what, range.lo.str(), range.hi.str());
    return {};
  }

  /// A plain scan, since it is asked only about the channel that overflows.
  template <class Rule> auto hulls(int64_t, Rule rule) {
    return [this, rule](const Wide &first, const Wide &end) {
      Range all = first < end ? rule(int64_t(first)) : exactly(*this, 0);
      for (auto index = int64_t(first) + 1; index < end; ++index)
        all = hull(*this, all, rule(index));
      return all;
    };
  }
};

} // namespace

Result<DerivedBounds> deriveWideBounds(const ops::Operator &op,
                                       std::span<const BoundsView> operands, int64_t channels,
                                       DerivedBounds done) {
  return WideBounder(operands, channels, std::move(done)).run(op);
}

} // namespace waiops
