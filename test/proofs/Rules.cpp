#include "test/proofs/Rules.h"

namespace waiops::proofs {

Bounds::Bounds(Prover &prover, Lemmas &lemmas, std::span<const Operand> described,
               int64_t resultChannels)
    : Arithmetic(prover, std::nullopt, &lemmas), resultChannels(resultChannels) {
  for (const Operand &operand : described) {
    std::vector<Range> &ranges = operands.emplace_back();
    for (int64_t channel = 0; channel < operand.channels; ++channel) {
      ranges.push_back({any("lo", operand.room), any("hi", operand.room)});
      prover.assume(ranges.back().lo.value <= ranges.back().hi.value);
    }
  }
}

void Bounds::eachChannel(const Rule &rule) {
  for (int64_t channel = 0; channel < resultChannels; ++channel) {
    Range zero = ops::exactly(*this, 0);
    channels.push_back({zero, zero, zero});
    channels.back().result = rule(channel);
    forms(channels.back().result);
  }
}

void Bounds::widen(Range &all, const Range &range) {
  prover.assume(holds(ops::kAnyInteger, range.lo) && holds(ops::kAnyInteger, range.hi));
  all = ops::hull(*this, all, range);
}

void Bounds::forms(const Range &range) { widen(channels.back().working, range); }
void Bounds::formsProduct(const Range &range) { widen(channels.back().products, range); }

void Bounds::needs(int, const Range &range, int64_t least) {
  prover.assume(range.lo.value >= prover.number(least));
}

std::function<Bounds::Range(Term, Term)> Bounds::hulls(int64_t count, const Rule &rule) {
  return [this, count, rule](const Term &first, const Term &end) {
    Range all = ops::exactly(*this, 0);
    for (int64_t index = 0; index < count; ++index) {
      z3::expr at = prover.number(index), counts = first.value <= at && at < end.value;
      Range alone = rule(index), joined = ops::hull(*this, all, alone);
      all = {select(counts, select(first.value == at, alone.lo, joined.lo), all.lo),
             select(counts, select(first.value == at, alone.hi, joined.hi), all.hi)};
    }
    return all;
  };
}

void Decode::openOperands() {
  for (const Operand &operand : described)
    operandSides.push_back(
        {sizes.any("height", operand.height), sizes.any("width", operand.width)});
}

void Decode::closeResult(const Sizes::Sides &sides) {
  for (const Term &side : sizes.formedSides)
    prover.assume(side.value <= prover.number(ops::kMaxSide));
  prover.claim(holds(ops::kSideRange, sides.height) && holds(ops::kSideRange, sides.width),
               "the result's sides are in range");
  resultSides = sides;
}

Term Decode::fold(Fold fold, const Term &count, const std::function<Term(Term)> &body) {
  std::vector<Term> terms;
  for (int64_t index = 0; index < count.known().value(); ++index)
    terms.push_back(body(literal(index)));
  Term all = terms.at(0);
  for (const Term &next : std::span(terms).subspan(1))
    all = fold == Fold::Sum   ? term(all.value + next.value)
          : fold == Fold::Min ? min(all, next)
                              : max(all, next);
  if (fold != Fold::Sum)
    return all;

  z3::expr some = prover.number(0);
  for (const Term &next : terms) {
    z3::expr taken = prover.fresh("taken", prover.context().bool_sort());
    some = some + z3::ite(taken, next.value, prover.number(0));
  }
  promise(term(some), bounds.channels[current].working, "a partial sum is a working value");
  return partialSums ? term(some) : all;
}

Term Decode::read(int operand, const Point &at) {
  z3::expr zero = prover.number(0);
  int64_t count = described.at(operand).channels;
  prover.claim(holds({0, count - 1}, at.channel) &&
                   inside(at.row.value, zero, height(operand).value - 1) &&
                   inside(at.column.value, zero, width(operand).value - 1),
               "a read is inside its operand");
  z3::sort integer = zero.get_sort();
  std::string name = "operand" + std::to_string(operand);
  z3::expr x = z3::function(name.c_str(), integer, integer, integer,
                            integer)(at.channel.value, at.row.value, at.column.value);

  for (int64_t channel = 0; channel < count; ++channel) {
    Bounds::Range range = bounds.operand(operand, channel);
    z3::expr here = at.channel.value == prover.number(channel);
    prover.assume(z3::implies(here, inside(x, range.lo.value, range.hi.value)).simplify());
  }
  return {this, x};
}

Term Decode::statistic(int k, const Term &channel, const Term &column) {
  return statisticOf(k, channel, column);
}

Term Decode::promise(const Term &x, const Bounds::Range &range, const char *claim) {
  prover.claim(inside(x.value, range.lo.value, range.hi.value), claim);
  return x;
}

Term Decode::working(const Term &x) {
  return promise(x, bounds.channels[current].working, "a working value is in the certificate");
}

Term Decode::product(const Term &x) {
  return promise(x, bounds.channels[current].products, "a product is in the certificate");
}

void Decode::claimInBound(const Term &result) {
  promise(result, bounds.channels[current].result, "the result is in its bound");
}

z3::expr Decode::inResult(const Point &at) const {
  z3::expr zero = prover.number(0);
  return inside(at.channel.value, zero, prover.number(channels - 1)) &&
         inside(at.row.value, zero, resultSides->height.value - 1) &&
         inside(at.column.value, zero, resultSides->width.value - 1);
}

std::vector<Decode::Point> Decode::pointsOf(int64_t channel) {
  current = channel;
  std::optional<int64_t> rows = resultSides->height.known(), columns = resultSides->width.known();
  if (!rows || !columns) {
    Point at{literal(channel), term(prover.fresh("row")), term(prover.fresh("column"))};
    prover.assume(
        z3::implies(resultSides->height.value >= 1 && resultSides->width.value >= 1, inResult(at)));
    return {at};
  }
  std::vector<Point> points;
  for (int64_t row = 0; row < *rows; ++row)
    for (int64_t column = 0; column < *columns; ++column)
      points.push_back({literal(channel), literal(row), literal(column)});
  return points;
}

} // namespace waiops::proofs
