// A model's own rounding steps, such as QuantizeLinear, in exact arithmetic.
#include "dialect/import/quantise/ExactForms.h"
#include "dialect/import/quantise/Operators.h"
#include "dialect/import/quantise/Rounding.h"

#include <cmath>
#include <map>
#include <numeric>

namespace waiops::importer {
namespace {

using Levels = std::optional<int>; ///< A tensor; nothing if it cannot be had exactly.

constexpr int64_t kMostEntries = 65536; ///< Of a table, and of a list of thresholds.
constexpr Interval kAnyLevel{-(int64_t{1} << 59), int64_t{1} << 59};

Big floorOf(const Big &n, const Big &d) {
  Big whole, rest;
  divide_qr(n, d, whole, rest);
  return rest < 0 ? whole - 1 : whole;
}

/// A line as (q · mul + add) / divisor, in its lowest terms.
struct BigLine {
  Big mul, add, divisor;

  explicit BigLine(const Line &line)
      : divisor(lcm(denominator(line.scale), denominator(line.offset))) {
    mul = numerator(line.scale) * (divisor / denominator(line.scale));
    add = numerator(line.offset) * (divisor / denominator(line.offset));
  }

  std::optional<WholeLine> whole(double peak) const {
    if (!(double(abs(mul)) * peak + double(abs(add)) < 0x1p62 && double(divisor) < 0x1p62))
      return std::nullopt;
    return WholeLine{int64_t(mul), int64_t(add), int64_t(divisor)};
  }
};

/// What rounding makes of a rising line: a first level, and the least q of each level after it.
struct Staircase {
  int64_t first = 0;
  Integers steps;

  auto operator<=>(const Staircase &) const = default;
};

/// Every method gives R(lines(x)), held to `levels`, for some x.
class Rounder {
public:
  Rounder(ExactForms &forms, Interval levels, bool down)
      : forms(forms), graph(forms.graph), layers(forms.network.layers), levels(levels), down(down) {
  }

  Levels ofLayer(int index, const Lines &lines) {
    const Layer &layer = layers[index];
    const std::optional<Form> &form = forms.of(index);
    // Working back keeps the integers narrow, and is the only way past a quotient or a function.
    bool direct = form && graph.bound(form->tensor).fits32() && layer.kind != Kind::Clip &&
                  layer.kind != Kind::Affine && layer.kind != Kind::Leaky;
    if (!direct && !layer.exact && hasFractions(layer) && stepsLeft-- > 0)
      if (Levels y = throughLayer(index, lines))
        return y;
    return form ? ofForm({form->tensor, composed(lines, form->lines)}) : std::nullopt;
  }

private:
  int64_t levelOf(const Fraction &x) const {
    Big n = numerator(x), d = denominator(x), whole = floorOf(n, d), twice = 2 * (n - whole * d);
    if (!down && (twice > d || (twice == d && whole % 2 != 0)))
      ++whole;
    return int64_t(std::clamp(whole, Big(levels.lo), Big(levels.hi)));
  }

  /// For each channel, the level of x, which may be infinite.
  Integers levelsAt(const Lines &lines, double x) const {
    Integers found;
    for (const Line &line : lines)
      found.push_back(std::isfinite(x)              ? levelOf(line.at(Fraction(x)))
                      : line.scale == 0             ? levelOf(line.offset)
                      : (line.scale > 0) == (x > 0) ? levels.hi
                                                    : levels.lo);
    return found;
  }

  int moved(int tensor, const Integers &by, int64_t sign) {
    std::vector<WholeLine> lines;
    for (int64_t each : by)
      lines.push_back({1, each * sign, 1});
    return emitLines(graph, tensor, lines, down);
  }

  Levels throughLayer(int index, const Lines &lines) {
    const Layer &layer = layers[index];
    bool rising = std::ranges::all_of(lines, [](const Line &line) { return line.scale >= 0; });
    switch (layer.kind) {
    case Kind::Affine:
      return ofLayer(layer.in[0], composed(lines, linesOf(layer)));
    case Kind::Clip:
      return ofClip(layer.in[0], lines, layer.lo, layer.hi);
    case Kind::Leaky: { // one of its two sides is always at 0
      Levels above = ofClip(layer.in[0], lines, 0, kInfinity);
      Levels below = ofClip(layer.in[0], composed(lines, linesOf(layer)), -kInfinity, 0);
      if (!above || !below)
        return std::nullopt;
      return graph.clamp(graph.add("add", {*above, moved(*below, levelsAt(lines, 0), -1)}), levels);
    }
    case Kind::Min:
    case Kind::Max: {
      Levels a = rising ? ofLayer(layer.in[0], lines) : std::nullopt;
      Levels b = a ? ofLayer(layer.in[1], lines) : std::nullopt;
      return b ? Levels(graph.add(layer.kind == Kind::Min ? "min" : "max", {*a, *b})) : b;
    }
    case Kind::Concat:
      return ofConcat(layer, lines);
    case Kind::Function:
      return ofFunction(index, lines);
    case Kind::Div:
      return ofQuotient(layer, lines);
    case Kind::Mean:
      return ofMean(layer, lines);
    default:
      bool greatest = layer.kind == Kind::GlobalMax || layer.kind == Kind::ChannelMax;
      return rising && (layer.selects() || greatest) ? ofMove(layer, lines) : std::nullopt;
    }
  }

  Levels ofClip(int operand, const Lines &lines, double lo, double hi) {
    Levels y = ofLayer(operand, lines);
    if (!y)
      return y;
    Integers least = levelsAt(lines, lo), greatest = levelsAt(lines, hi);
    for (size_t c = 0; c < lines.size(); ++c)
      if (least[c] > greatest[c])
        std::swap(least[c], greatest[c]);
    if (allEqual(least) && allEqual(greatest))
      return graph.clamp(*y, {least[0], greatest[0]});
    int raised = graph.add("max", {*y, graph.splat(least, *y)});
    return graph.add("min", {raised, graph.splat(greatest, raised)});
  }

  Levels ofConcat(const Layer &layer, const Lines &lines) {
    std::vector<int> parts;
    auto next = lines.begin();
    for (int operand : layer.in) {
      int64_t count = layers[operand].shape.channels;
      Levels part = ofLayer(operand, {next, next + count});
      if (!part)
        return part;
      parts.push_back(*part);
      next += count;
    }
    return graph.add("concat", parts);
  }

  Levels ofMove(const Layer &layer, const Lines &lines) {
    int64_t count = layers[layer.in[0]].shape.channels;
    bool keepsChannels = layer.kind != Kind::Take && count == std::ssize(lines);
    if (!keepsChannels && !allEqual(lines))
      return std::nullopt;
    Levels x = ofLayer(layer.in[0], keepsChannels ? lines : Lines(count, lines[0]));
    if (!x)
      return x;
    // Padding is 0, which need not be at the level 0.
    bool pads = layer.kind == Kind::Pad || layer.kind == Kind::PadSame;
    Integers zeros = pads ? levelsAt(lines, 0) : Integers{0};
    return moved(emitMove(graph, forms.network, layer, moved(*x, zeros, -1), -1), zeros, 1);
  }

  /// A table of levels. Doubles hold every tie, so a function that is worth one gives just that.
  Levels ofFunction(int index, const Lines &lines) {
    constexpr size_t kLongest = 16;
    std::vector<const Layer *> chain;
    bool uniform = allEqual(lines);
    for (; !forms.of(index) || spanOf(forms.of(index)->tensor) > kMostEntries;
         index = layers[index].in[0]) {
      const Layer &layer = layers[index];
      if (!layer.isCurve() || chain.size() == kLongest)
        return std::nullopt;
      uniform &= allEqual(layer.scale) && allEqual(layer.offset);
      chain.insert(chain.begin(), &layer);
    }
    const Form &x = *forms.of(index);
    std::vector<std::array<double, 4>> reals;
    for (size_t c = 0; c < lines.size(); ++c)
      reals.push_back({double(x.lines[c].scale), double(x.lines[c].offset), double(lines[c].scale),
                       double(lines[c].offset)});
    return tabulated(x.tensor, uniform && allEqual(x.lines), [&](int64_t c, int64_t q) {
      auto [scale, offset, gain, start] = reals[c];
      double y = double(q) * scale + offset;
      for (const Layer *layer : chain)
        y = layer->curveAt(c, y);
      y = std::isnan(y) ? 0 : y;
      // Fractions are slow, and are needed only next to an edge between two levels.
      double steps = y * gain + start + (down ? 0 : 0.5), slack = 1e-9 * (1 + std::abs(start));
      if (std::abs(steps) < 0x1p20 && std::abs(steps - std::rint(steps)) > slack)
        return std::clamp(int64_t(std::floor(steps)), levels.lo, levels.hi);
      return levelsAt({lines[c]}, y)[0];
    });
  }

  int64_t spanOf(int tensor) const {
    Interval bound = graph.bound(tensor);
    return nearestInteger(double(bound.hi) - double(bound.lo) + 1);
  }

  /// Channels that differ get tables of their own, end to end.
  Levels tabulated(int tensor, bool uniform,
                   const std::function<int64_t(int64_t channel, int64_t q)> &level) {
    int64_t span = spanOf(tensor), count = uniform ? 1 : graph.channels(tensor);
    if (span > kMostEntries / count || graph.peak(tensor) > 0x1p52)
      return std::nullopt;
    int64_t first = graph.bound(tensor).lo;
    Integers entries, starts;
    for (int64_t c = 0; c < count; ++c) {
      starts.push_back(c * span);
      for (int64_t q = first; q < first + span; ++q)
        entries.push_back(level(c, q));
    }
    return graph.add("table", {moved(tensor, starts, 1)}, {{"origin", first}, {"values", entries}});
  }

  // The next two form ⌊2x⌋ + ⌈2x⌉. It is about 4x, and compares with every even number as 4x does.

  Levels ofQuotient(const Layer &layer, const Lines &lines) {
    const std::optional<Form> &a = forms.of(layer.in[0]), &divisor = forms.of(layer.in[1]);
    std::optional<Form> b = a && divisor ? forms.centred(*divisor) : std::nullopt;
    if (!b || graph.peak(b->tensor) > 0x1p58 ||
        (graph.bound(b->tensor).lo < 0 && graph.bound(b->tensor).hi > 0))
      return std::nullopt;
    int64_t sign = graph.bound(b->tensor).lo < 0 ? -1 : 1;
    Lines gains, starts;
    for (size_t c = 0; c < lines.size(); ++c) {
      gains.push_back({2 * sign * lines[c].scale / b->lines[c].scale});
      starts.push_back({2 * sign * lines[c].offset});
    }
    std::optional<Form> twice = Form{a->tensor, composed(gains, a->lines)};
    if (starts != Lines(lines.size(), {0}))
      twice = forms.sum(*twice, {b->tensor, starts});
    if (!twice)
      return std::nullopt;
    Rounder floors(forms, kAnyLevel, true);
    Levels below = floors.ofForm(*twice);
    Levels above =
        floors.ofForm({twice->tensor, composed(Lines(lines.size(), {-1}), twice->lines)});
    if (!below || !above || graph.peak(*below) >= double(kAnyLevel.hi))
      return std::nullopt;
    int dividend = graph.add("sub", {*below, *above});
    int by = graph.clamp(graph.add("rescale", {b->tensor}, {{"mul", 4 * sign}}), {1, INT64_MAX});
    int y = graph.add("div", {dividend, by}, {{"round", down ? "floor" : "half_even"}});
    return graph.clamp(y, levels);
  }

  Levels ofMean(const Layer &layer, const Lines &lines) {
    const std::optional<Form> &x = forms.of(layer.in[0]);
    if (!x)
      return std::nullopt;
    Shape largest = forms.largest[layer.in[0]];
    double room = 4 * double(largest.height * largest.width);
    std::vector<WholeLine> twice[2];
    Form y;
    for (const Line &line : composed(lines, x->lines)) {
      BigLine big(line);
      y.lines.push_back({1 / Fraction(4 * big.divisor)});
      big.divisor = 1;
      std::optional<WholeLine> whole = big.whole(std::max(1.0, graph.peak(x->tensor)));
      if (!whole ||
          (std::abs(double(whole->mul)) * graph.peak(x->tensor) + std::abs(double(whole->add))) *
                  room >
              0x1p62)
        return std::nullopt;
      twice[0].push_back({2 * whole->mul, 2 * whole->add, 1});
      twice[1].push_back({-2 * whole->mul, -2 * whole->add, 1});
    }
    std::vector<int> floors;
    for (const std::vector<WholeLine> &each : twice)
      floors.push_back(
          graph.add("mean", {emitLines(graph, x->tensor, each, down)}, {{"round", "floor"}}));
    y.tensor = graph.add("sub", floors);
    return ofForm(y);
  }

  std::optional<Staircase> staircaseOf(const Line &line, Interval bound) const {
    Staircase stairs{levelOf(line.at(bound.lo))};
    int64_t last = levelOf(line.at(bound.hi));
    if (last - stairs.first > kMostEntries)
      return std::nullopt;
    // Level k starts where 2·(q · mul + add) reaches its edge, or passes it if a tie goes down.
    BigLine big(line);
    Big edge = (2 * stairs.first + (down ? 2 : 1)) * big.divisor - 2 * big.add;
    Big stride = 2 * big.divisor, slope = 2 * big.mul;
    for (int64_t level = stairs.first + 1; level <= last; ++level, edge += stride)
      stairs.steps.push_back(int64_t(floorOf(down || level % 2 == 0 ? edge - 1 : edge, slope)) + 1);
    return stairs;
  }

  /// Both rise, so they agree everywhere if they agree around each change of level.
  bool follows(const WholeLine &line, const Staircase &stairs, Interval bound) const {
    auto at = [&](int64_t q) {
      return int64_t(std::clamp<__int128>(line.rounded(q, down), levels.lo, levels.hi));
    };
    int64_t level = stairs.first;
    for (int64_t step : stairs.steps)
      if (++level; at(step) < level || at(step - 1) >= level)
        return false;
    return line.mul >= 0 && at(bound.lo) == stairs.first && at(bound.hi) == level;
  }

  std::optional<WholeLine> shiftFor(const Line &line, const Staircase &stairs, Interval bound,
                                    double peak) const {
    if (stairs.steps.empty())
      return WholeLine{0, stairs.first, 1};
    auto ratio = static_cast<long double>(line.scale);
    auto start = static_cast<long double>(line.offset);
    // Multipliers of 31 bits keep a graph within acc32, and nearly always do.
    WholeLine nearest = shiftLine(ratio, start, peak, 31), other = nearest;
    other.mul += nearest.mul < ratio * nearest.divisor ? 1 : -1;
    for (WholeLine candidate : {nearest, other, shiftLine(ratio, start, peak, 62)})
      if (candidate.fits(peak) && follows(candidate, stairs, bound))
        return candidate;
    return std::nullopt;
  }

  /// By the cheapest that is exact, of a shift, a table, a division and a search of thresholds.
  Levels ofForm(Form x) {
    std::vector<WholeLine> signs, shifts, quotients;
    for (Line &line : x.lines) {
      signs.push_back({line.scale < 0 ? -1 : 1, 0, 1});
      line.scale = abs(line.scale);
    }
    x.tensor = emitLines(graph, x.tensor, signs, down);
    double peak = std::max(1.0, graph.peak(x.tensor));
    std::map<Staircase, Integers> channelsOf;
    Integers *group = nullptr;
    size_t climbing = 0;
    std::optional<WholeLine> shift, quotient;
    for (int64_t c = 0; c < std::ssize(x.lines); ++c) {
      Interval bound = graph.bound(x.tensor, c);
      if (c == 0 || x.lines[c] != x.lines[c - 1] || bound != graph.bound(x.tensor, c - 1)) {
        std::optional<Staircase> stairs = staircaseOf(x.lines[c], bound);
        shift = stairs ? shiftFor(x.lines[c], *stairs, bound, peak) : std::nullopt;
        quotient = shift ? shift : BigLine(x.lines[c]).whole(peak);
        group = stairs ? &channelsOf[std::move(*stairs)] : nullptr;
      }
      if (shift)
        shifts.push_back(*shift);
      if (quotient)
        quotients.push_back(*quotient);
      if (group)
        group->push_back(c);
      climbing += group != nullptr;
    }
    if (shifts.size() == x.lines.size())
      return graph.clamp(emitLines(graph, x.tensor, shifts, down), levels);
    if (spanOf(x.tensor) <= 1024)
      if (Levels y = tabulated(x.tensor, allEqual(x.lines),
                               [&](int64_t c, int64_t q) { return levelOf(x.lines[c].at(q)); }))
        return y;
    if (quotients.size() == x.lines.size())
      return graph.clamp(emitLines(graph, x.tensor, quotients, down), levels);
    return climbing == x.lines.size() ? Levels(climbed(x.tensor, channelsOf)) : std::nullopt;
  }

  /// `bucketize` has one list of thresholds, so channels that differ go through it apart.
  int climbed(int tensor, const std::map<Staircase, Integers> &channelsOf) {
    std::vector<int> parts;
    Integers places(graph.channels(tensor)), firsts(places.size());
    bool apart = channelsOf.size() > 1;
    for (int64_t next = 0; const auto &[stairs, channels] : channelsOf) {
      int part = apart ? graph.add("take", {tensor}, {{"indices", channels}}) : tensor;
      parts.push_back(stairs.steps.empty()
                          ? graph.clamp(part, {0, 0})
                          : graph.add("bucketize", {part}, {{"thresholds", stairs.steps}}));
      for (int64_t c : channels) {
        places[c] = next++;
        firsts[c] = stairs.first;
      }
    }
    int counts =
        apart ? graph.add("take", {graph.add("concat", parts)}, {{"indices", places}}) : parts[0];
    return moved(counts, firsts, 1);
  }

  ExactForms &forms;
  GraphBuilder &graph;
  const std::vector<Layer> &layers;
  Interval levels;
  bool down;
  int stepsLeft = 64; ///< Branches that meet again would otherwise be followed without end.
};

} // namespace

std::optional<int> roundExactly(ExactForms &forms, const Layer &round) {
  Lines lines = linesOf(round);
  for (Line &line : lines)
    line = {1 / line.scale};
  Interval levels = levelsOf(round);
  levels = {std::max(levels.lo, kAnyLevel.lo), std::min(levels.hi, kAnyLevel.hi)};
  return Rounder(forms, levels, round.lower).ofLayer(round.in[0], lines);
}

} // namespace waiops::importer
