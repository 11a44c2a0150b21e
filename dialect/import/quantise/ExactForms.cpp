#include "dialect/import/quantise/ExactForms.h"

#include "dialect/import/quantise/ExactPath.h"
#include "dialect/import/quantise/Operators.h"
#include "dialect/import/quantise/Rounding.h"

#include <cmath>

namespace waiops::importer {
namespace {

/// Two forms that stay below this can be added.
constexpr double kGreatestPeak = 0x1p61;
/// What approximates needs room for a multiplier, so it is given no tensor past this.
constexpr double kGreatestShared = 0x1p41;
/// A long series of scalings is not followed past fractions of this many bits.
constexpr unsigned kMostBits = 2048;

bool isLong(const Fraction &x) { return msb(abs(Big(numerator(x))) + denominator(x)) > kMostBits; }

/// For each channel, the greatest unit of which all its values are whole multiples.
Fractions unitsOf(const Form &x) {
  Fractions units;
  for (const Line &line : x.lines)
    units.push_back(commonUnit(line.scale, line.offset));
  return units;
}

Fractions shared(const Fractions &units) {
  Fraction unit = 0;
  for (const Fraction &each : units)
    if (each != unit && !isLong(unit))
      unit = commonUnit(unit, each);
  return Fractions(isLong(unit) ? 0 : units.size(), unit);
}

} // namespace

Lines composed(const Lines &outer, const Lines &inner) {
  Lines lines;
  for (size_t c = 0; c < inner.size(); ++c)
    lines.push_back(c > 0 && outer[c] == outer[c - 1] && inner[c] == inner[c - 1]
                        ? lines.back()
                        : Line{outer[c].scale * inner[c].scale, outer[c].at(inner[c].offset)});
  return lines;
}

Lines linesOf(const Layer &layer) {
  Lines lines;
  size_t count = std::max({layer.scale.size(), layer.offset.size(), layer.divisor.size()});
  for (int64_t c = 0; c < int64_t(count); ++c)
    lines.push_back({layer.divisor.empty() ? Fraction(forChannel(layer.scale, c))
                                           : 1 / Fraction(forChannel(layer.divisor, c)),
                     Fraction(forChannel(layer.offset, c))});
  lines.resize(layer.shape.channels, Line(lines[0]));
  return lines;
}

bool hasFractions(const Layer &layer) {
  auto finite = [](const Reals &list) {
    return std::ranges::all_of(list, [](double x) { return std::isfinite(x); });
  };
  return finite(layer.scale) && finite(layer.offset) && finite(layer.divisor) &&
         layer.lo < kInfinity && layer.hi > -kInfinity;
}

Fraction commonUnit(const Fraction &a, const Fraction &b) {
  if (a == 0 || b == 0)
    return abs(a + b);
  return Fraction(gcd(numerator(a), numerator(b))) / Fraction(lcm(denominator(a), denominator(b)));
}

void ExactForms::derive(int index) {
  const Layer &layer = network.layers[index];
  if (layer.exact || !hasFractions(layer) ||
      !std::ranges::all_of(layer.in, [&](int operand) { return of(operand).has_value(); }))
    return;
  std::optional<Form> form = formOf(layer);
  if (form && std::ranges::none_of(form->lines, [](const Line &line) {
        return isLong(line.scale) || isLong(line.offset);
      }))
    forms[index] = std::move(form);
}

const std::optional<Form> &ExactForms::of(int index) {
  // These start afresh from integers, so the doubles that describe them are exact.
  const Layer &layer = network.layers[index];
  bool starts = layer.exact || layer.kind == Kind::Input || layer.kind == Kind::Round ||
                layer.kind == Kind::ArgMax;
  if (!forms[index] && starts && index < std::ssize(values) && values[index].exact) {
    const Scaled &x = values[index];
    forms[index] = {x.tensor, linesOf({Kind::Affine, {}, layer.shape, x.scale, x.offset})};
  }
  return forms[index];
}

std::optional<Form> ExactForms::formOf(const Layer &layer) {
  if (layer.in.empty())
    return layer.kind == Kind::Constant ? constant(layer) : std::nullopt;
  const Form &a = *forms[layer.in.front()], &b = *forms[layer.in.back()];
  switch (layer.kind) {
  case Kind::Conv:
    return convolution(layer, a);
  case Kind::Affine:
    return Form{a.tensor, composed(linesOf(layer), a.lines)};
  case Kind::Clip:
    return clip(layer, a);
  case Kind::Leaky:
    return leaky(layer, a);
  case Kind::Sign:
    if (std::optional<Form> x = centred(a))
      return Form{graph.clamp(x->tensor, {-1, 1}), Lines(a.lines.size())};
    return std::nullopt;
  case Kind::Add:
    return sum(a, b);
  case Kind::Mul:
    return product(a, b);
  case Kind::Min:
  case Kind::Max:
    return extreme(layer, a, b);
  case Kind::Concat: {
    Form y;
    std::vector<int> tensors;
    for (int operand : layer.in) {
      tensors.push_back(forms[operand]->tensor);
      y.lines.insert(y.lines.end(), forms[operand]->lines.begin(), forms[operand]->lines.end());
    }
    y.tensor = graph.add("concat", tensors);
    return y;
  }
  case Kind::Function:
  case Kind::Round:
  case Kind::Div:
  case Kind::Mean:
    return std::nullopt;
  default:
    return move(layer, a);
  }
}

std::optional<Form> ExactForms::inUnits(const Form &x, const Fractions &units) {
  if (units.empty())
    return std::nullopt;
  Form y;
  Integers mul, add;
  double peak = std::max(1.0, graph.peak(x.tensor));
  for (size_t c = 0; c < units.size(); ++c) {
    const Line &line = y.lines.emplace_back(Line{units[c] == 0 ? 1 : units[c]});
    Big times = numerator(x.lines[c].scale / line.scale);
    Big plus = numerator(x.lines[c].offset / line.scale);
    if (!(double(abs(times)) * peak + double(abs(plus)) < kGreatestPeak))
      return std::nullopt;
    mul.push_back(int64_t(times));
    add.push_back(int64_t(plus));
  }
  bool same = mul == Integers(mul.size(), 1) && add == Integers(add.size());
  y.tensor = same ? x.tensor : graph.add("rescale", {x.tensor}, {{"mul", mul}, {"add", add}});
  return y;
}

std::optional<Form> ExactForms::centred(const Form &x, bool uniform) {
  return inUnits(x, uniform ? shared(unitsOf(x)) : unitsOf(x));
}

std::optional<Form> ExactForms::constant(const Layer &layer) {
  RealTensor reals = evaluate(layer, {});
  Reals units(layer.shape.channels, 1);
  bool fits = true;
  reals.forEach([&](int64_t c, size_t at) {
    if (std::isfinite(reals.data[at]))
      units[c] = std::min(units[c], lowestBit(reals.data[at]));
  });
  Integers data(reals.data.size());
  reals.forEach([&](int64_t c, size_t at) {
    fits &= std::abs(reals.data[at] / units[c]) < kGreatestPeak;
    data[reals.planar(c, at)] = nearestInteger(reals.data[at] / units[c]);
  });
  if (!fits)
    return std::nullopt;
  Integers shape{layer.shape.channels, layer.shape.height, layer.shape.width};
  return Form{graph.add("constant", {}, {{"shape", shape}, {"data", data}}),
              linesOf({Kind::Affine, {}, layer.shape, units})};
}

std::optional<Form> ExactForms::convolution(const Layer &conv, const Form &operand) {
  std::optional<Form> x =
      allWhole(conv.weights) ? centred(operand, conv.inputsPerGroup() > 1) : std::nullopt;
  if (!x)
    return std::nullopt;
  Form y;
  Integers bias;
  int64_t count = conv.weightsPerOutput();
  double peak = std::max(1.0, graph.peak(x->tensor));
  for (int64_t c = 0; c < conv.shape.channels; ++c) {
    Line line{x->lines[conv.inputOf(c, 0)].scale, Fraction(forChannel(conv.offset, c))};
    Fraction steps = line.offset / line.scale;
    bool whole = denominator(steps) == 1 && abs(steps) < int64_t{1} << 48;
    bias.push_back(whole ? int64_t(numerator(steps)) : 0);
    y.lines.push_back(whole ? Line{line.scale} : line);
    double total = 0;
    for (int64_t k = 0; k < count; ++k)
      total += std::abs(conv.weights[c * count + k]);
    if (!(total * peak < kGreatestPeak))
      return std::nullopt;
  }
  y.tensor = emitConvolution(graph, conv, x->tensor, conv.weights, bias);
  return y;
}

std::optional<Form> ExactForms::clip(const Layer &layer, const Form &operand) {
  // An end that no value reaches is left out, so that it does not make the units finer.
  std::optional<Fraction> lo, hi;
  for (int64_t c = 0; c < std::ssize(operand.lines); ++c)
    for (int64_t q : {graph.bound(operand.tensor, c).lo, graph.bound(operand.tensor, c).hi}) {
      Fraction value = operand.lines[c].at(q);
      if (!lo && layer.lo > -kInfinity && value < Fraction(layer.lo))
        lo = Fraction(layer.lo);
      if (!hi && layer.hi < kInfinity && value > Fraction(layer.hi))
        hi = Fraction(layer.hi);
    }
  if (!lo && !hi)
    return operand;
  Fractions units = unitsOf(operand);
  if (Fraction ends = commonUnit(lo.value_or(0), hi.value_or(0)); ends != 0) {
    units[0] = commonUnit(units[0], ends);
    units = shared(units);
  }
  std::optional<Form> x = inUnits(operand, units);
  if (!x)
    return std::nullopt;
  Interval levels = Interval::of<int64_t>();
  for (auto [end, level] : {std::pair(&lo, &levels.lo), {&hi, &levels.hi}})
    if (*end) {
      Big steps = numerator(**end / x->lines[0].scale);
      if (double(abs(steps)) >= kGreatestPeak)
        return std::nullopt;
      *level = int64_t(steps);
    }
  return Form{graph.clamp(x->tensor, levels), x->lines};
}

std::optional<Form> ExactForms::leaky(const Layer &layer, const Form &operand) {
  std::optional<Form> x = centred(operand);
  if (!x)
    return std::nullopt;
  Integers slopes;
  for (double slope : layer.scale)
    if (slope == std::rint(slope) && std::abs(slope) * graph.peak(x->tensor) < kGreatestPeak)
      slopes.push_back(nearestInteger(slope));
  if (slopes.size() == layer.scale.size())
    return Form{graph.add("leaky", {x->tensor}, {{"mul", slopes}}), x->lines};
  Form above{graph.clamp(x->tensor, {0, INT64_MAX}), x->lines};
  return sum(above, {graph.clamp(x->tensor, {INT64_MIN, 0}), composed(linesOf(layer), x->lines)});
}

std::optional<Form> ExactForms::sum(const Form &a, const Form &b) {
  Fractions units;
  Form first = a, second = b;
  for (size_t c = 0; c < a.lines.size(); ++c) {
    units.push_back(commonUnit(a.lines[c].scale, b.lines[c].scale));
    first.lines[c].offset = second.lines[c].offset = 0;
  }
  std::optional<Form> x = inUnits(first, units), y = inUnits(second, units);
  if (!x || !y)
    return std::nullopt;
  for (size_t c = 0; c < a.lines.size(); ++c)
    x->lines[c].offset = a.lines[c].offset + b.lines[c].offset;
  return Form{graph.add("add", {x->tensor, y->tensor}), x->lines};
}

std::optional<Form> ExactForms::product(const Form &a, const Form &b) {
  std::optional<Form> x = centred(a), y = &a == &b ? x : centred(b);
  if (!x || !y || graph.peak(x->tensor) * graph.peak(y->tensor) >= kGreatestPeak)
    return std::nullopt;
  return Form{graph.add("mul", {x->tensor, y->tensor}), composed(x->lines, y->lines)};
}

std::optional<Form> ExactForms::extreme(const Layer &layer, const Form &a, const Form &b) {
  Fractions units = unitsOf(a), others = unitsOf(b);
  for (size_t c = 0; c < units.size(); ++c)
    units[c] = commonUnit(units[c], others[c]);
  std::optional<Form> x = inUnits(a, units), y = inUnits(b, units);
  if (!x || !y)
    return std::nullopt;
  return Form{graph.add(layer.kind == Kind::Min ? "min" : "max", {x->tensor, y->tensor}), x->lines};
}

std::optional<Form> ExactForms::move(const Layer &layer, const Form &operand) {
  std::optional<Form> x = centred(operand, mixesChannels(layer));
  if (!x)
    return std::nullopt;
  Form y{emitMove(graph, network, layer, x->tensor, values[layer.in.back()].tensor)};
  for (int64_t c = 0; c < layer.shape.channels; ++c)
    y.lines.push_back(
        layer.kind == Kind::ArgMax ? Line() : x->lines[sourceOf(layer, c, std::ssize(x->lines))]);
  return y;
}

ExactPath::ExactPath(const Network &network, std::vector<Shape> largest,
                     const std::vector<Scaled> &values, GraphBuilder &graph)
    : forms(std::make_unique<ExactForms>(network, std::move(largest), values, graph)) {}

ExactPath::~ExactPath() = default;

std::optional<Scaled> ExactPath::lower(int index) {
  const Layer &layer = forms->network.layers[index];
  GraphBuilder &graph = forms->graph;
  if (layer.kind == Kind::Round && !layer.exact) {
    std::optional<int> levels = roundExactly(*forms, layer);
    return levels ? std::optional(withZeros(graph, *levels, layer)) : std::nullopt;
  }
  forms->derive(index);
  const std::optional<Form> &form = forms->of(index);
  // The caller keeps a scaling or a clip pending, which costs no operator.
  if (!form || layer.kind == Kind::Affine || layer.kind == Kind::Clip ||
      (graph.peak(form->tensor) > kGreatestShared && layer.kind != Kind::Conv))
    return std::nullopt;
  Scaled y{form->tensor};
  y.exact = true;
  for (const Line &line : form->lines) {
    y.scale.push_back(double(line.scale));
    y.offset.push_back(double(line.offset));
  }
  return y;
}

} // namespace waiops::importer
