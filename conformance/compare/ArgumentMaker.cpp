#include "conformance/compare/ArgumentMaker.h"

#include "conformance/compare/Extremes.h"
#include "conformance/compare/Geometry.h"
#include "host/files/Text.h"
#include "host/run/Arguments.h"
#include "host/run/Benchmark.h"

#include <random>

namespace waiops::compare {
namespace {

using namespace host;

/// Below the least magnitude at which a guard changes kernels, so these always take the narrow one.
constexpr int64_t kSmallMagnitude = 7;

/// The part of `range` within `radius` of `centre`, which lies in it.
Interval around(int64_t centre, __int128 radius, Interval range) {
  return {int64_t(std::max<__int128>(range.lo, centre - radius)),
          int64_t(std::min<__int128>(range.hi, centre + radius))};
}

/// The standard fixes its engines' output, but not its distributions'.
class Dice {
public:
  Dice(uint64_t seed, uint64_t iteration) {
    std::seed_seq words{seed, seed >> 32, iteration};
    engine.seed(words);
  }

  int64_t uniform(Interval range) {
    auto count = static_cast<unsigned __int128>(__int128{range.hi} - range.lo + 1);
    return int64_t(range.lo + static_cast<__int128>(engine() * count >> 64));
  }

  int64_t draw(Values kind, Interval range) {
    if (kind == Values::Extreme)
      return uniform({0, 1}) ? range.hi : range.lo;
    if (kind == Values::Small)
      range = around(std::clamp<int64_t>(0, range.lo, range.hi), kSmallMagnitude, range);
    return uniform(range);
  }

private:
  std::mt19937_64 engine;
};

class Maker {
public:
  Maker(const Listing &listing, ArgumentOptions options)
      : listing(listing), walk(listing), options(std::move(options)) {}

  Status plan(const Interface &interface) {
    // A state's sides have settled by then, or they never will.
    constexpr size_t kMostPlanned = 8;
    wishes.decodes = interface.states.empty() ? 1 : std::min(options.iterations, kMostPlanned);
    WAIOPS_ASSIGN(std::vector<std::string> sizes,
                  matchFiles(options.sizes, interface.inputs, "input"));
    if (sizes.size() > interface.inputs.size())
      return Failure{Code::Usage,
                     joinText("--size is given ", sizes.size(), " times, and the model has ",
                              counted(interface.inputs.size(), "input"))};
    for (const std::string &size : sizes) {
      wishes.sides.emplace_back();
      if (!size.empty()) {
        WAIOPS_ASSIGN(Sides sides, parseSides(size));
        wishes.sides.back() = {sides.height, sides.width};
      }
    }
    WAIOPS_ASSIGN(auto lists, matchScalars(options.scalars, interface.scalars));
    if (lists.size() > interface.scalars.size())
      return Failure{Code::Usage,
                     joinText("--scalar is given ", lists.size(), " times, and the model has ",
                              counted(interface.scalars.size(), "scalar"))};
    for (const std::vector<int64_t> &values : lists) {
      if (values.size() > 1)
        return Failure{Code::Usage, "a scalar takes several values only with --sequence"};
      wishes.scalars.push_back(values.empty() ? std::nullopt : std::optional(values[0]));
    }

    Result<Geometry> found = chooseGeometry(listing, walk, wishes);
    if (!found) {
      Failure refusal = found.failure();
      if (std::ranges::count(sizes, "") > 0 && !refusal.site.starts_with("scalar:"))
        refusal.message += "; --size NAME=HxW gives an input its sides";
      return refusal;
    }
    geometry = std::move(*found);
    return ok();
  }

  Values kindOf(size_t iteration) const {
    return options.values[iteration % options.values.size()];
  }

  Result<Frame> frame(size_t iteration) const {
    Dice dice(options.seed, iteration);
    Values kind = kindOf(iteration);
    Frame frame{.scalars = drawScalars(dice, kind)};
    std::vector<Pull> pulls(listing.inputs.size());
    if (kind == Values::Extreme) {
      WAIOPS_ASSIGN(std::vector<Shape> shapes, walk.shapes({geometry.inputs, frame.scalars}));
      pulls = pullsToBound(listing, shapes, frame.scalars, extremesBefore(iteration));
    }
    for (size_t number : passedInputNumbers(walk.signature())) {
      Interval range = listing.inputs[number].range;
      const Pull &pull = pulls[number];
      Array array = Array::holding(range, geometry.inputs[frame.inputs.size()]);
      array.visit([&](auto &values) {
        for (size_t index = 0; index < values.size(); ++index)
          values[index] = pull.empty() || pull[index] == 0 ? dice.draw(kind, range)
                          : pull[index] > 0                ? range.hi
                                                           : range.lo;
      });
      frame.inputs.push_back(std::move(array));
    }
    return frame;
  }

private:
  size_t extremesBefore(size_t iteration) const {
    std::span<const Values> round = options.values;
    return iteration / round.size() * std::ranges::count(round, Values::Extreme) +
           std::ranges::count(round.first(iteration % round.size()), Values::Extreme);
  }

  /// The shapes that the planned decodes leave the state in; nothing if one is refused.
  std::optional<std::vector<Shape>> statesAfter(std::span<const int64_t> scalars) const {
    std::vector<Shape> all;
    std::vector<std::optional<Shape>> held;
    for (size_t decode = 0; decode < wishes.decodes; ++decode) {
      Result<DecodeShapes> shapes =
          evaluateSignature(walk.signature(), {geometry.inputs, scalars, held});
      if (!shapes)
        return std::nullopt;
      held.assign(shapes->nextStates.begin(), shapes->nextStates.end());
      all.insert(all.end(), shapes->nextStates.begin(), shapes->nextStates.end());
    }
    return all;
  }

  /// A crop's scalars must keep it inside the picture, so a draw that is refused is followed by
  /// ones ever closer to the value that is known to fit. Those that could not move get a second
  /// turn, as a shorter length leaves room for a later start.
  std::vector<int64_t> drawScalars(Dice &dice, Values kind) const {
    std::vector<int64_t> scalars = geometry.scalars;
    std::optional<std::vector<Shape>> states = statesAfter(scalars);
    for (size_t turn = 0; turn < 2 * scalars.size(); ++turn) {
      size_t index = turn % scalars.size();
      int64_t fits = geometry.scalars[index];
      if (wishes.scalars[index] || scalars[index] != fits)
        continue;
      Interval range = listing.scalars[index].range;
      for (__int128 radius = __int128{range.hi} - range.lo;; radius /= 2) {
        scalars[index] = dice.draw(kind, around(fits, radius, range));
        if (radius == 0 || statesAfter(scalars) == states)
          break;
      }
    }
    return scalars;
  }

  const Listing &listing;
  Walk walk;
  ArgumentOptions options;
  GeometryWishes wishes;
  Geometry geometry;
};

} // namespace

Result<Arguments> makeArguments(const Graph &graph, const Interface &interface,
                                const ArgumentOptions &options) {
  auto maker = std::make_shared<Maker>(graph.listing(), options);
  WAIOPS_TRY(maker->plan(interface));
  return Arguments{options.iterations, [maker](size_t index) { return maker->frame(index); },
                   [maker](size_t index) {
                     return std::string(kValueNames[static_cast<int>(maker->kindOf(index))]);
                   }};
}

} // namespace waiops::compare
