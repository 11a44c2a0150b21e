// TOSA's operators that work element by element.
#include "dialect/import/tosa/Rules.h"

#include <bit>
#include <cmath>

namespace waiops::importer::tosa {
namespace {

Interval asUnsigned(Interval range) { return {0, range.hi - range.lo}; }

/// The first operand's bits, read with no sign.
Value unsignedOperand(const Call &call) {
  return wrapped(call, call.at(0), asUnsigned(typeRange(call, "operand_type")));
}

Value sum(const Call &call, const Value &a, const Value &b) {
  return combine(call.net, Kind::Add, a, b);
}

Value isPositive(const Call &call, const Value &x) {
  return like(call, "Clip", {x, scalar(0), scalar(1)});
}

Value negation(const Call &call, const Value &truth) {
  return subtract(call.net, scalar(1), truth);
}

Value differ(const Call &call) {
  return isPositive(call, like(call, "Abs", {subtract(call.net, call.at(0), call.at(1))}));
}

/// R(x · mul, 2^shift) + zero, held to `range`. The lists lie along the last dimension.
Value rescaled(const Call &call, const Value &operand, const Dims &mul, const Dims &shift,
               const char *round, int64_t zero, Interval range) {
  require(!operand.constant, "it cannot be folded, and has only constants");
  View x = mul.size() == 1 ? operand.view : call.net.plain(operand.view);
  requireShape(
      mul.size() == shift.size() &&
          (mul.size() == 1 || (x.axes->ends_with('C') && x.dims().back() == std::ssize(mul))),
      "its multipliers and shifts must lie along the channels");
  Reals steps;
  for (size_t c = 0; c < mul.size(); ++c) {
    require(mul[c] >= 0 && ops::kShiftRange.contains(shift[c]),
            "a multiplier or a shift is out of range");
    steps.push_back(std::ldexp(1, int(shift[c])) / double(mul[c]));
  }
  Layer layer{Kind::Round, {}, {}, steps, {double(zero)}, double(range.lo), double(range.hi)};
  layer.lower = std::string_view(round) == "floor";
  return exactly(call, x, layer, [=](GraphBuilder &graph, const Tensors &in) {
    int y = graph.add("rescale", in, {{"mul", mul}, {"shift", shift}, {"round", round}});
    return graph.clamp(zero == 0 ? y : graph.add("rescale", {y}, {{"add", zero}}), range);
  });
}

Value rescale(const Call &call) {
  std::string mode = call.text("rounding_mode", "");
  require(mode.find("INEXACT") == std::string::npos, "INEXACT_ROUND has no one result");
  auto rangeAs = [&](const char *type, const char *flag) {
    return call.integer(flag, 0) ? asUnsigned(typeRange(call, type)) : typeRange(call, type);
  };
  Interval from = rangeAs("operand_type", "input_unsigned");
  Interval to = rangeAs("result_type", "output_unsigned");
  auto zeroPoint = [&](size_t operand, Interval range) {
    return wrapped(call, call.constant(operand), range).constant->scalar();
  };
  Value x = subtract(call.net, wrapped(call, call.at(0), from), scalar(zeroPoint(3, from)));
  return rescaled(call, x, call.constant(1).integers(), call.constant(2).integers(),
                  mode.find("DOUBLE") == std::string::npos ? "half_up" : "double",
                  int64_t(zeroPoint(4, to)), to);
}

Value table(const Call &call) {
  Dims entries = call.constant(1).integers();
  require(entries.size() == 256 || entries.size() == 513, "it must have 256 or 513 entries");
  int64_t frac = entries.size() == 256 ? 0 : 7, origin = -(int64_t{128} << (frac ? 8 : 0));
  auto function = [=](double x) {
    double unit = std::ldexp(1, int(frac));
    double at = std::clamp((x - double(origin)) / unit, 0.0, double(entries.size() - 1));
    return unit *
           std::lerp(entries[size_t(at)], entries[size_t(std::ceil(at))], at - std::floor(at));
  };
  return exactly(call, call.at(0), {.kind = Kind::Function, .function = function},
                 [=](GraphBuilder &graph, const Tensors &in) {
                   return graph.add("table", in,
                                    {{"origin", origin}, {"values", entries}, {"frac", frac}});
                 });
}

Value multiply(const Call &call) {
  Value y = times(call, call.at(0), call.at(1));
  Dims shift = call.constant(2).integers();
  return shift == Dims{0} ? y : rescaled(call, y, {1}, shift, "half_up", 0, *rangeOf(Type::Int64));
}

Integers powersOfTwo() {
  Integers powers;
  for (int bit = 0; bit < 32; ++bit)
    powers.push_back(int64_t{1} << bit);
  return powers;
}

/// 2 to the power of the second operand.
Value powerOfShift(const Call &call) {
  auto power = [](double bits) { return std::exp2(std::clamp(bits, 0.0, 31.0)); };
  return exactly(call, call.at(1), {.kind = Kind::Function, .function = power},
                 [](GraphBuilder &graph, const Tensors &in) {
                   return graph.add("table", in, {{"values", powersOfTwo()}});
                 });
}

Value shiftedRight(const Call &call, const Value &x, bool rounds) {
  const char *round = rounds ? "half_up" : "floor";
  if (const Value &bits = call.at(1); !x.constant && bits.constant &&
                                      broadcastDims(x.dims(), bits.dims()) == x.dims() &&
                                      allEqual(bits.constant->data))
    return rescaled(call, x, {1}, {int64_t(bits.constant->scalar())}, round, 0,
                    *rangeOf(Type::Int64));
  return exactly(
      call, x, powerOfShift(call),
      [=](double a, double b) { return std::floor(a / b + (rounds ? 0.5 : 0)); },
      [=](GraphBuilder &graph, const Tensors &in) {
        return graph.add("div", in, {{"round", round}});
      });
}

Value divide(const Call &call) {
  return exactly(
      call, call.at(0), call.at(1),
      [](double a, double b) { return b == 0 ? 0 : std::trunc(a / b); },
      [](GraphBuilder &graph, const Tensors &in) {
        int above = graph.add("mul", {in[0], graph.clamp(in[1], {-1, 1})});
        int below = graph.clamp(graph.add("abs", {in[1]}), {1, INT64_MAX});
        return graph.add("div", {above, below}, {{"round", "trunc"}});
      });
}

Value leadingZeros(const Call &call) {
  auto length = [](double x) { return x < 1 ? 0 : std::ilogb(x) + 1; };
  Value bits = exactly(call, unsignedOperand(call), {.kind = Kind::Function, .function = length},
                       [](GraphBuilder &graph, const Tensors &in) {
                         return graph.add("bucketize", in, {{"thresholds", powersOfTwo()}});
                       });
  int width = std::bit_width(uint64_t(asUnsigned(typeRange(call)).hi));
  return subtract(call.net, scalar(width), bits);
}

/// Bit by bit, from the sign down.
int emitAnd(GraphBuilder &graph, const Tensors &in) {
  int64_t top = std::bit_width(uint64_t(std::max(graph.peak(in[0]), graph.peak(in[1]))));
  auto from = [&](int tensor, int64_t bit) {
    return graph.add("rescale", {tensor}, {{"shift", bit}, {"round", "floor"}});
  };
  auto doubled = [&](int tensor) { return graph.add("rescale", {tensor}, {{"mul", 2}}); };
  Tensors high{from(in[0], top), from(in[1], top)};
  int both = graph.add("max", high); // each is 0 or -1
  for (int64_t bit = top - 1; bit >= 0; --bit) {
    Tensors bits;
    for (int side : {0, 1}) {
      int twice = doubled(high[side]);
      high[side] = from(in[side], bit);
      bits.push_back(graph.clamp(graph.add("sub", {high[side], twice}), {0, 1}));
    }
    both = graph.add("add", {doubled(both), graph.add("min", bits)});
  }
  return both;
}

Value bitwiseAnd(const Call &call) {
  return exactly(
      call, call.at(0), call.at(1),
      [](double a, double b) { return double(int64_t(a) & int64_t(b)); }, emitAnd);
}

/// a + b counts the bits that they share twice. OR counts them once, and XOR not at all.
Apply sumLessShared(double count) {
  return [=](const Call &call) {
    Value shared = times(call, bitwiseAnd(call), scalar(-count));
    return saturated(call, sum(call, sum(call, call.at(0), call.at(1)), shared));
  };
}

Value select(const Call &call) {
  Value change = times(call, call.at(0), subtract(call.net, call.at(1), call.at(2)));
  return saturated(call, sum(call, call.at(2), change));
}

Value negate(const Call &call) {
  return saturated(call,
                   subtract(call.net, scalar(call.constant(2).scalar()), centred(call, 0, 1)));
}

Value clamp(const Call &call) {
  return like(call, "Clip", {call.at(0), call.attribute("min_val"), call.attribute("max_val")});
}

Value cast(const Call &call) {
  bool toTruth = typeRange(call) == Interval{0, 1};
  return toTruth ? isPositive(call, like(call, "Abs", call.in)) : call.at(0);
}

Value exceeds(const Call &call, size_t first) {
  return isPositive(call, subtract(call.net, call.at(first), call.at(1 - first)));
}

} // namespace

void addElementwiseRules(Rules &rules) {
  using C = const Call &;
  const std::tuple<const char *, Apply, const char *> all[] = {
      {"rescale", rescale, "scale32 rounding_mode per_channel input_unsigned output_unsigned"},
      {"table", table, ""},
      {"clamp", clamp, "min_val max_val nan_mode"},
      {"cast", cast, ""},
      {"add", same("Add"), ""},
      {"sub", same("Sub"), ""},
      {"mul", multiply, ""},
      {"intdiv", divide, ""},
      {"abs", same("Abs"), ""},
      {"negate", negate, ""},
      {"minimum", same("Min"), "nan_mode"},
      {"maximum", same("Max"), "nan_mode"},
      {"arithmetic_right_shift",
       [](C call) { return shiftedRight(call, call.at(0), call.integer("round", 0)); }, "round"},
      {"logical_right_shift",
       [](C call) { return shiftedRight(call, unsignedOperand(call), false); }, ""},
      {"logical_left_shift", [](C call) { return times(call, call.at(0), powerOfShift(call)); },
       ""},
      {"clz", leadingZeros, ""},
      {"bitwise_and", bitwiseAnd, ""},
      {"bitwise_or", sumLessShared(1), ""},
      {"bitwise_xor", sumLessShared(2), ""},
      {"bitwise_not", [](C call) { return subtract(call.net, scalar(-1), call.at(0)); }, ""},
      {"greater", [](C call) { return exceeds(call, 0); }, ""},
      {"greater_equal", [](C call) { return negation(call, exceeds(call, 1)); }, ""},
      {"equal", [](C call) { return negation(call, differ(call)); }, ""},
      {"logical_and", same("Min"), ""},
      {"logical_or", same("Max"), ""},
      {"logical_xor", differ, ""},
      {"logical_not", [](C call) { return negation(call, call.at(0)); }, ""},
      {"select", select, ""}};
  for (const auto &[name, apply, attributes] : all)
    addRule(rules, name, apply, attributes);
}

} // namespace waiops::importer::tosa
