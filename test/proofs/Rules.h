// Runs an operator's own shape, bound and element rules on solver terms. Internal.
#pragma once

#include "dialect/ops/Operator.h"
#include "test/proofs/Arithmetic.h"

#include <functional>

namespace waiops::proofs {

using ops::Fold;

/// A shape rule's conditions become assumptions: the proofs are about decodes that run.
class Sizes : public Arithmetic {
public:
  using Sides = ops::Sides<Sizes>;

  /// Without `scalars`, this is the load-time plan, whose scalars lie in `kScalarRange`.
  explicit Sizes(Prover &prover, std::span<const Term> scalars = {})
      : Arithmetic(prover), scalars(scalars) {}

  static constexpr Interval kScalarRange{-2, 1000};

  Term floorDivide(const Term &x, int64_t d) { return term(x.value / prover.number(d)); }
  Term modulo(const Term &x, int64_t d) { return term(z3::mod(x.value, prover.number(d))); }
  Term cropStart(int index) { return scalars.empty() ? literal(0) : term(scalars[index].value); }
  Term cropLength(int index, const Term &room) {
    return scalars.empty() ? min(literal(kScalarRange.hi), room) : term(scalars[index].value);
  }
  Term fixedHeight(int64_t rows) { return literal(rows); }
  void formsSide(const Term &x, std::string_view) { formedSides.push_back(x); }
  void formsElements(const Term &x, std::string_view) { formedElements.push_back(x); }
  void requireAtMost(const Term &x, const Term &y, std::string_view) { prover.assume(!less(y, x)); }
  void requireEqual(const Term &x, const Term &y, std::string_view) { prover.assume(equal(x, y)); }

  std::vector<Term> formedSides, formedElements;

private:
  std::span<const Term> scalars;
};

/// What a proof leaves open about an operand. By default, all but its channels.
struct Operand {
  int64_t channels = 1;
  Interval height = ops::kSideRange, width = ops::kSideRange;
  /// Each channel's interval is any that lies in this.
  Interval room = ops::kAnyInteger;
};

inline Operand sized(int64_t channels, int64_t height, int64_t width,
                     Interval room = ops::kAnyInteger) {
  return {channels, {height, height}, {width, width}, room};
}

/// Applies the graph rules, which must hold, and gives the result's channels.
template <class Op> int64_t wire(Op &op, const std::vector<Operand> &operands) {
  std::vector<int64_t> counts;
  for (const Operand &operand : operands)
    counts.push_back(operand.channels);
  ops::Wiring wiring;
  wiring.channels = counts;
  int64_t count = op.connect(wiring);
  if (wiring.fault())
    throw std::invalid_argument(*wiring.fault());
  return count;
}

/// A bound rule's needs, and that its results fit 64 bits, become assumptions: the graph loads.
class Bounds : public Arithmetic {
public:
  using Range = ops::Range<Bounds>;
  using Rule = std::function<Range(int64_t)>;

  struct Channel {
    Range result, working, products;
  };

  Bounds(Prover &prover, Lemmas &lemmas, std::span<const Operand> operands, int64_t resultChannels);

  Range operand(int index, int64_t channel) const { return operands.at(index).at(channel); }
  void eachChannel(const Rule &rule);
  void forms(const Range &range);
  void formsProduct(const Range &range);
  void needs(int, const Range &range, int64_t least);
  std::function<Range(Term, Term)> hulls(int64_t count, const Rule &rule);

  std::vector<Channel> channels;

private:
  void widen(Range &all, const Range &range);

  std::vector<std::vector<Range>> operands;
  int64_t resultChannels;
};

/// One decode of one operator, on any operands that fit their descriptions. It claims that every
/// read is inside its operand, every promise holds and no step leaves 64 bits.
class Decode : public Arithmetic {
public:
  using Point = ops::Point<Decode>;

  template <class Op>
  Decode(Prover &prover, Lemmas &lemmas, Op &op, std::vector<Operand> described)
      : Arithmetic(prover, ops::kAnyInteger, &lemmas), described(std::move(described)),
        channels(wire(op, this->described)), bounds(prover, lemmas, this->described, channels) {
    openOperands();
    closeResult(op.sides(sizes, std::span<const Sizes::Sides>(operandSides)));
    if constexpr (ops::HasStatistics<Op>) {
      op.positions = this->described[0].height.hi * this->described[0].width.hi;
      statisticOf = [this, &op](int k, const Term &channel, const Term &column) {
        int64_t columns = width(0).known().value();
        return fold(op.statisticFold(k), height(0) * columns, [&](const Term &position) {
          int64_t at = position.known().value();
          return op.term(*this, k, {channel, literal(at / columns), literal(at % columns)}, column);
        });
      };
    }
    op.bound(bounds);
  }

  Term fold(Fold fold, const Term &count, const std::function<Term(Term)> &body);
  Term read(int operand, const Point &at);
  Term height(int operand) { return term(operandSides.at(operand).height.value); }
  Term width(int operand) { return term(operandSides.at(operand).width.value); }
  Term scalar(int index) { return scalars.at(index); }
  Term statistic(int k, const Term &channel, const Term &column);
  Term working(const Term &x);
  Term product(const Term &x);

  /// Points that together stand for all of a channel of the result: each one if the sides are
  /// known, and otherwise one that is open. Promises are then held to that channel's bounds.
  std::vector<Point> pointsOf(int64_t channel);
  z3::expr inResult(const Point &at) const;
  void claimInBound(const Term &result);

  int64_t resultChannels() const { return channels; }
  /// Whether a sum leaves out any subset of its terms, which covers every order of summation.
  bool partialSums = false;

private:
  void openOperands();
  void closeResult(const Sizes::Sides &sides);
  Term promise(const Term &x, const Bounds::Range &range, const char *claim);

  std::vector<Operand> described;
  int64_t channels, current = 0;
  Bounds bounds;
  std::vector<Term> scalars{any("scalar", Sizes::kScalarRange), any("scalar", Sizes::kScalarRange)};
  Sizes sizes{prover, scalars};
  std::vector<Sizes::Sides> operandSides;
  std::optional<Sizes::Sides> resultSides;
  std::function<Term(int, Term, Term)> statisticOf;
};

/// The verdict on all that Decode claims, and that every result lies in its channel's bound.
template <class Op>
std::string soundness(Op op, const std::vector<Operand> &operands, int smallFactors = 0) {
  Prover prover;
  Lemmas lemmas(prover, smallFactors);
  Decode decode(prover, lemmas, op, operands);
  decode.partialSums = ops::accessOf(op) == ops::Access::Contraction;
  for (int result = 0; result < Op::kArity.results; ++result)
    for (int64_t channel = 0; channel < decode.resultChannels(); ++channel)
      for (const Decode::Point &at : decode.pointsOf(channel))
        decode.claimInBound(op.element(decode, result, at));
  return prover.verdict();
}

inline constexpr ops::Round kPlainRounds[] = {ops::Round::HalfUp, ops::Round::HalfEven,
                                              ops::Round::HalfAway, ops::Round::Floor,
                                              ops::Round::Trunc};
inline constexpr ops::Round kAllRounds[] = {ops::Round::HalfUp,   ops::Round::HalfEven,
                                            ops::Round::HalfAway, ops::Round::Floor,
                                            ops::Round::Trunc,    ops::Round::Double};

inline std::string_view nameOf(ops::Round round) { return ops::kRoundNames[int(round)]; }

} // namespace waiops::proofs
