// Inputs depend on one another in ways that only the shape table knows: a hyperprior has a quarter
// of its latent's sides, and weights have a fixed shape. So this climbs: from a guess, it takes the
// change of one side that gets furthest through the table's conditions, until all of them hold.

#include "conformance/compare/Geometry.h"

#include "host/files/Text.h"
#include "runtime/core/Expression.h"

#include <set>

namespace waiops::compare {
namespace {

/// Odd sides first, as they meet the most edges; then those that strided graphs need. The last
/// stands for the declared sides.
constexpr ops::Pair kGuesses[] = {{19, 37},
                                  {24, 40},
                                  {32, 48},
                                  {64, 128},
                                  {256, 256},
                                  {1024, 1024},
                                  {ops::kSideRange.hi, ops::kSideRange.hi}};
constexpr int64_t kFactors[] = {2, 4, 8, 16, 32, 64, 3, 5, 6};
constexpr int64_t kMostOffset = 32;

int64_t &sideOf(Shape &shape, ops::Axis axis) {
  return axis == ops::Rows ? shape.height : shape.width;
}

int64_t nearest(Interval range, int64_t value) { return std::clamp(value, range.lo, range.hi); }

struct Change {
  int64_t times, plus, over;

  int64_t of(int64_t side) const { return (nearest(ops::kSideRange, side) * times + plus) / over; }
};

/// Passed inputs, by their place among those.
using Group = std::set<size_t>;

class Search {
public:
  Search(const Listing &listing, const Walk &walk, const GeometryWishes &wishes)
      : listing(listing), signature(walk.signature()), wishes(wishes),
        passed(passedInputNumbers(signature)) {
    listChanges();
  }

  Result<Geometry> run() const {
    std::optional<Failure> refusal;
    // The first input keeps a guess for as long as the others can be made to fit it.
    for (bool firstMoves : {false, true})
      for (ops::Pair sides : guessFirstSides()) {
        std::vector<Shape> shapes = guessShapes(sides);
        for (const std::vector<int64_t> &scalars : guessScalars(shapes[0])) {
          Geometry geometry{shapes, scalars};
          Status status = climb(geometry, firstMoves);
          if (status)
            return geometry;
          refusal = refusal.value_or(status.failure());
        }
      }
    return *refusal;
  }

private:
  void listChanges() {
    for (int64_t factor : kFactors)
      changes.insert(changes.end(), {{1, factor - 1, factor}, {1, 0, factor}, {factor, 0, 1}});
    std::set<int64_t> fixed{1};
    for (const ListedTensor &tensor : listing.tensors)
      fixed.insert(tensor.channels);
    for (CheckedSize size : evaluateExpressions(signature.shapes->expressions, {}))
      if (size && *size < ops::kSideRange.hi)
        fixed.insert(*size);
    for (const InputDeclaration &input : listing.inputs)
      fixed.insert({input.maxHeight.value_or(1), input.maxWidth.value_or(1)});
    for (int64_t side : fixed)
      if (side > 0)
        changes.push_back({0, side, 1});
    for (int64_t offset = 1; offset <= kMostOffset; ++offset)
      changes.insert(changes.end(), {{1, -offset, 1}, {1, offset, 1}});
  }

  /// The user's; or else those in proportion to an input that the user gave, and the usual ones.
  std::vector<ops::Pair> guessFirstSides() const {
    if (wishes.sides[0])
      return {*wishes.sides[0]};
    std::vector<ops::Pair> guesses;
    auto given = std::ranges::find_if(wishes.sides, [](auto &sides) { return sides.has_value(); });
    if (given != wishes.sides.end()) {
      auto [height, width] = **given;
      guesses.push_back({height, width});
      for (Change change : std::span(changes).first(3 * std::size(kFactors)))
        guesses.push_back({change.of(height), change.of(width)});
    }
    guesses.insert(guesses.end(), std::begin(kGuesses), std::end(kGuesses));
    return guesses;
  }

  /// Declared sides tell how the inputs are related. Without them, all start alike.
  std::vector<Shape> guessShapes(ops::Pair first) const {
    std::vector<Shape> shapes;
    const InputDeclaration &lead = listing.inputs[passed[0]];
    for (size_t index = 0; index < passed.size(); ++index) {
      const InputDeclaration &input = listing.inputs[passed[index]];
      auto scaled = [](int64_t side, std::optional<int64_t> own, std::optional<int64_t> leads) {
        return own ? (std::min(side, *leads) * *own + *leads - 1) / *leads : side;
      };
      ops::Pair sides = wishes.sides[index].value_or(
          ops::Pair{scaled(first[ops::Rows], input.maxHeight, lead.maxHeight),
                    scaled(first[ops::Columns], input.maxWidth, lead.maxWidth)});
      shapes.push_back({input.channels, sides[ops::Rows], sides[ops::Columns]});
    }
    return shapes;
  }

  /// Only a crop's scalars bear on shapes: first the whole picture, and then the least window.
  std::vector<std::vector<int64_t>> guessScalars(const Shape &first) const {
    std::vector<int64_t> whole(listing.scalars.size(), 0), least = whole;
    for (const Node &node : listing.nodes)
      if (const auto *crop = std::get_if<ops::Crop>(&node.op))
        for (auto [length, side] : {std::pair(&crop->h, first.height), {&crop->w, first.width}})
          if (length->scalar) {
            whole[length->scalar->index] = side;
            least[length->scalar->index] = 1;
          }
    std::vector<std::vector<int64_t>> guesses{whole, least};
    for (std::vector<int64_t> &guess : guesses)
      for (size_t index = 0; index < guess.size(); ++index)
        guess[index] =
            wishes.scalars[index].value_or(nearest(listing.scalars[index].range, guess[index]));
    guesses.resize(guesses[0] == guesses[1] ? 1 : 2);
    return guesses;
  }

  struct Progress {
    int64_t checksPassed = 0;
    Status verdict = ok();
  };

  Progress progressOf(const Geometry &geometry) const {
    Progress progress;
    std::vector<std::optional<Shape>> states;
    for (size_t decode = 0; decode < wishes.decodes; ++decode) {
      DecodeArguments arguments{geometry.inputs, geometry.scalars, states};
      Result<DecodeShapes> shapes = evaluateSignature(signature, arguments);
      if (!shapes)
        return {progress.checksPassed + checksPassed(arguments), shapes.failure()};
      progress.checksPassed += 1 + std::ssize(signature.shapes->conditions);
      states.assign(shapes->nextStates.begin(), shapes->nextStates.end());
    }
    return progress;
  }

  /// Of a decode that is refused. Its arguments' own checks count as one.
  int64_t checksPassed(const DecodeArguments &arguments) const {
    Result<std::vector<Shape>> inputs = checkArguments(signature, arguments);
    if (!inputs)
      return 0;
    std::vector<CheckedSize> values =
        evaluateExpressions(signature.shapes->expressions, {*inputs, arguments.scalars});
    const auto &conditions = signature.shapes->conditions;
    auto failing = std::ranges::find_if(conditions, [&](const auto &condition) {
      CheckedSize left = values[condition->left], right = values[condition->right];
      return !left || !right || *left > *right ||
             (condition->relation == fb::Relation::Equal && *left != *right);
    });
    return 1 + (failing - conditions.begin());
  }

  /// The passed inputs that a tensor is computed from.
  Group sourcesOf(int tensor) const {
    std::vector<bool> feeds(listing.tensors.size());
    feeds[tensor] = true;
    for (auto node = listing.nodes.rbegin(); node != listing.nodes.rend(); ++node)
      for (size_t result = 0; result < node->out.size(); ++result)
        if (feeds[node->firstResult + result])
          for (int operand : node->operands)
            feeds[operand] = true;
    for (size_t state = 0; size_t number : stateInputNumbers(signature))
      if (int like = listing.likeInputs[state++]; feeds[number])
        feeds[like] = true;
    Group sources;
    for (size_t index = 0; index < passed.size(); ++index)
      if (feeds[passed[index]])
        sources.insert(index);
    return sources;
  }

  /// The inputs worth changing together: those behind each operand of the operator that refuses,
  /// and each of them alone.
  std::set<Group> groupsFor(const Failure &refusal, bool firstMoves) const {
    std::vector<int> suspects(passed.begin(), passed.end());
    if (refusal.site.starts_with("op:"))
      suspects = listing.nodes[*host::parseInteger(refusal.site.substr(3))].operands;
    std::set<Group> groups;
    for (int suspect : suspects) {
      Group sources = sourcesOf(suspect);
      std::erase_if(sources, [&](size_t index) {
        return wishes.sides[index] || (index == 0 && !firstMoves);
      });
      if (!sources.empty())
        groups.insert(sources);
      for (size_t index : sources)
        groups.insert(Group{index});
    }
    return groups;
  }

  Status climb(Geometry &geometry, bool firstMoves) const {
    Progress best = progressOf(geometry);
    while (!best.verdict) {
      Geometry from = geometry;
      for (const Group &group : groupsFor(best.verdict.failure(), firstMoves))
        for (ops::Axis axis : {ops::Rows, ops::Columns})
          for (Change change : changes) {
            Geometry next = from;
            for (size_t index : group) {
              int64_t &side = sideOf(next.inputs[index], axis);
              side = change.of(side);
            }
            if (Progress progress = progressOf(next); progress.checksPassed > best.checksPassed)
              std::tie(best, geometry) = std::pair(std::move(progress), std::move(next));
          }
      if (geometry.inputs == from.inputs)
        break;
    }
    return best.verdict;
  }

  const Listing &listing;
  const fb::SignatureT &signature;
  const GeometryWishes &wishes;
  std::vector<size_t> passed;
  std::vector<Change> changes;
};

} // namespace

Result<Geometry> chooseGeometry(const Listing &listing, const Walk &walk,
                                const GeometryWishes &wishes) {
  return Search(listing, walk, wishes).run();
}

} // namespace waiops::compare
