// What TOSA's element-wise operators mean.
#include "dialect/import/tosa/Operation.h"

#include <bit>

namespace waiops::importer::tosa {
namespace {

int64_t clip(int64_t value, Interval range) { return std::clamp(value, range.lo, range.hi); }
Interval withoutSign(Interval range) { return {0, range.hi - range.lo}; }
/// TOSA leaves any other shift unpredictable.
int64_t shiftOf(int64_t bits) { return clip(bits, {0, 31}); }

template <class Function> Array each(const Operation &op, Function function) {
  Array y = op[0];
  for (int64_t &value : y.data)
    value = function(value);
  return y;
}

Array pairs(const Operation &op, const std::function<int64_t(int64_t, int64_t)> &function) {
  return generate(onnx::broadcastDims(op[0].dims, op[1].dims), [&](const Dims &index) {
    return function(elementAt(op[0], index), elementAt(op[1], index));
  });
}

Array rescale(const Operation &op) {
  Interval from = *rangeOf(op[0].type), to = op.resultRange();
  from = op.integer("input_unsigned") ? withoutSign(from) : from;
  to = op.integer("output_unsigned") ? withoutSign(to) : to;
  int64_t before = wrap(op.first(3), from), after = wrap(op.first(4), to);
  bool twice = op.says("rounding_mode", "DOUBLE");
  size_t at = 0, count = op[1].data.size();
  return each(op, [&](int64_t x) {
    size_t c = at++ % count;
    return clip(applyScale(wrap(x, from) - before, op[1].data[c], op[2].data.at(c), twice) + after,
                to);
  });
}

Array table(const Operation &op) {
  const std::vector<int64_t> &entries = op[1].data;
  return each(op, [&](int64_t x) {
    if (entries.size() == 256)
      return entries.at(x + 128);
    int64_t base = entries.at((x + 32768) >> 7), next = entries.at(((x + 32768) >> 7) + 1);
    return base * 128 + (next - base) * (x & 127);
  });
}

Array select(const Operation &op) {
  Dims dims = onnx::broadcastDims(op[0].dims, onnx::broadcastDims(op[1].dims, op[2].dims));
  return generate(dims, [&](const Dims &index) {
    return elementAt(op[elementAt(op[0], index) ? 1 : 2], index);
  });
}

} // namespace

int64_t wrap(int64_t value, Interval range) {
  uint64_t mask = uint64_t(range.hi) - uint64_t(range.lo);
  return int64_t(((uint64_t(value) - uint64_t(range.lo)) & mask) + uint64_t(range.lo));
}

int64_t applyScale(int64_t value, int64_t multiplier, int64_t shift, bool twice) {
  shift = clip(shift, {0, 62});
  __int128 half = (__int128(1) << shift) / 2, most = __int128(1) << 62;
  if (twice && shift > 31)
    half += value >= 0 ? 1 << 30 : -(1 << 30);
  return int64_t(std::clamp((__int128(value) * multiplier + half) >> shift, -most, most));
}

void addElementwiseMeanings(Meanings &meanings) {
  using I = int64_t;
  using O = const Operation &;
  static constexpr std::pair<const char *, I (*)(I, I)> kPairs[] = {
      {"add", [](I a, I b) { return I(uint64_t(a) + uint64_t(b)); }},
      {"sub", [](I a, I b) { return I(uint64_t(a) - uint64_t(b)); }},
      {"intdiv", [](I a, I b) { return b == 0 ? 0 : I(__int128(a) / b); }},
      {"minimum", [](I a, I b) { return std::min(a, b); }},
      {"maximum", [](I a, I b) { return std::max(a, b); }},
      {"bitwise_and", [](I a, I b) { return a & b; }},
      {"bitwise_or", [](I a, I b) { return a | b; }},
      {"bitwise_xor", [](I a, I b) { return a ^ b; }},
      {"logical_and", [](I a, I b) { return I(a && b); }},
      {"logical_or", [](I a, I b) { return I(a || b); }},
      {"logical_xor", [](I a, I b) { return I(a != b); }},
      {"logical_left_shift", [](I a, I b) { return a << shiftOf(b); }},
      {"equal", [](I a, I b) { return I(a == b); }},
      {"greater", [](I a, I b) { return I(a > b); }},
      {"greater_equal", [](I a, I b) { return I(a >= b); }}};
  for (const auto &entry : kPairs)
    meanings[entry.first] = [&entry](O op) { return pairs(op, entry.second); };
  meanings["mul"] = [](O op) {
    return pairs(op, [shift = op.first(2)](I a, I b) { return applyScale(a, b, shift); });
  };
  meanings["logical_right_shift"] = [](O op) {
    Interval bits = withoutSign(op.resultRange());
    return pairs(op, [=](I a, I b) { return wrap(a, bits) >> shiftOf(b); });
  };
  meanings["arithmetic_right_shift"] = [](O op) {
    return pairs(op, [rounds = op.integer("round") != 0](I a, I b) {
      return (a >> shiftOf(b)) + (rounds && b > 0 ? a >> (shiftOf(b) - 1) & 1 : 0);
    });
  };
  meanings["abs"] = [](O op) { return each(op, [](I x) { return x < 0 ? I(-uint64_t(x)) : x; }); };
  meanings["bitwise_not"] = [](O op) { return each(op, [](I x) { return ~x; }); };
  meanings["logical_not"] = [](O op) { return each(op, [](I x) { return I(x == 0); }); };
  meanings["clz"] = [](O op) {
    return each(op, [bits = withoutSign(op.resultRange())](I x) {
      return std::countl_zero(uint64_t(wrap(x, bits))) - std::countl_zero(uint64_t(bits.hi));
    });
  };
  meanings["negate"] = [](O op) {
    return each(op, [&, range = op.resultRange()](I x) {
      return clip(op.first(2) - (x - op.first(1)), range);
    });
  };
  meanings["clamp"] = [](O op) {
    return each(op, [lo = op.integer("min_val"), hi = op.integer("max_val")](I x) {
      return std::min(std::max(x, lo), hi);
    });
  };
  meanings["cast"] = [](O op) {
    return each(op, [truth = op.resultRange().hi == 1](I x) { return truth ? x != 0 : x; });
  };
  meanings["rescale"] = rescale;
  meanings["table"] = table;
  meanings["select"] = select;
}

} // namespace waiops::importer::tosa
