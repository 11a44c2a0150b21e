#include "dialect/check/Walk.h"

#include "dialect/check/Bounds.h"
#include "runtime/core/ElementCap.h"
#include "runtime/core/Expression.h"

#include <map>
#include <set>

namespace waiops {
namespace {

using fb::Operation;

/// A Sizer that writes down what it is asked, each expression and each condition once.
class Recorder {
public:
  struct Value {
    Recorder *owner;
    uint32_t step;

    Value operator+(Value other) const { return owner->combine(Operation::Add, *this, other); }
    Value operator-(Value other) const { return owner->combine(Operation::Subtract, *this, other); }
    Value operator*(Value other) const { return owner->combine(Operation::Multiply, *this, other); }
    Value operator+(int64_t number) const {
      return number == 0 ? *this : *this + owner->literal(number);
    }
    Value operator-(int64_t number) const { return *this + -number; }
    Value operator*(int64_t number) const {
      return number == 1 ? *this : *this * owner->literal(number);
    }
  };

  /// In `planning`, a crop's scalars stand for the largest window.
  Recorder(const Listing &listing, bool planning, fb::ShapeTableT &table)
      : listing(listing), planning(planning), table(table) {}

  /// Gives the sides of the node's results.
  ops::Sides<Recorder> walk(size_t index, std::span<const ops::Sides<Recorder>> operands) {
    current = index;
    const Node &node = listing.nodes[index];
    ops::Sides<Recorder> sides = ops::sidesOf(node.op, *this, operands);
    Value elements = sides.height * sides.width * listing.tensors[node.firstResult].channels;
    cap(elements, listing.maxElements,
        joinText("the result has {0} elements, and max_elems is {1}", kRaiseMaxElems));
    return sides;
  }

  Value argument(Operation operation, int64_t number) { return record({number, 0, 0, operation}); }

  Value literal(int64_t number) { return argument(Operation::Constant, number); }
  Value min(Value x, Value y) { return combine(Operation::Minimum, x, y); }
  Value max(Value x, Value y) { return combine(Operation::Maximum, x, y); }
  Value floorDivide(Value x, int64_t divisor) {
    return divisor == 1 ? x : combine(Operation::FloorDivide, x, literal(divisor));
  }
  Value modulo(Value x, int64_t divisor) { return combine(Operation::Modulo, x, literal(divisor)); }

  Value cropStart(int scalar) {
    return planning ? literal(0) : argument(Operation::Scalar, scalar);
  }
  Value cropLength(int scalar, Value room) {
    return planning ? min(literal(listing.scalars[scalar].range.hi), room)
                    : argument(Operation::Scalar, scalar);
  }
  Value fixedHeight(int64_t rows) { return record(waiops::fixedHeight(rows)); }

  void formsSide(Value side, std::string_view message) { cap(side, ops::kMaxSide, message); }
  void formsElements(Value count, std::string_view message) {
    cap(count, std::max(ops::kDefaultMaxElements, listing.maxElements),
        joinText(message, kRaiseMaxElems));
  }
  void requireAtMost(Value x, Value y, std::string_view message) {
    require(x, fb::Relation::AtMost, y, Code::GeometryMismatch, message);
  }
  void requireEqual(Value x, Value y, std::string_view message) {
    require(x, fb::Relation::Equal, y, Code::GeometryMismatch, message);
  }

private:
  Value combine(Operation operation, Value x, Value y) {
    return record({0, x.step, y.step, operation});
  }

  Value record(const fb::Expression &step) {
    auto [entry, added] =
        steps.try_emplace({step.operation(), step.value(), step.left(), step.right()},
                          uint32_t(table.expressions.size()));
    if (added)
      table.expressions.push_back(step);
    return {this, entry->second};
  }

  void cap(Value size, int64_t most, std::string_view message) {
    require(size, fb::Relation::AtMost, literal(most), Code::TooLarge, message);
  }

  void require(Value left, fb::Relation relation, Value right, Code code,
               std::string_view message) {
    // A condition that was already recorded would have failed there first.
    if (left.step == right.step || !conditions.insert({left.step, relation, right.step}).second)
      return;
    auto &condition = *table.conditions.emplace_back(std::make_unique<fb::ConditionT>());
    condition.left = left.step;
    condition.relation = relation;
    condition.right = right.step;
    condition.code = uint8_t(code);
    condition.site = joinText("op:", current);
    condition.message = joinText(nameOf(listing.nodes[current].op), ": ", message);
  }

  const Listing &listing;
  bool planning;
  fb::ShapeTableT &table;
  size_t current = 0;
  std::map<std::tuple<Operation, int64_t, uint32_t, uint32_t>, uint32_t> steps;
  std::set<std::tuple<uint32_t, fb::Relation, uint32_t>> conditions;
};

static_assert(ops::Sizer<Recorder>);

template <class T> T &append(std::vector<std::unique_ptr<T>> &tables) {
  return *tables.emplace_back(std::make_unique<T>());
}

/// All but the sides of the states' next values.
void recordInputs(const Listing &listing, fb::SignatureT &signature) {
  signature.max_elems = listing.maxElements;
  auto like = listing.likeInputs.begin();
  for (const InputDeclaration &declared : listing.inputs) {
    fb::InputT &input = append(signature.inputs);
    input.name = declared.name;
    input.channels = declared.channels;
    input.lo = declared.range.lo;
    input.hi = declared.range.hi;
    input.max_height = declared.maxHeight.value_or(0);
    input.max_width = declared.maxWidth.value_or(0);
    if (!declared.state)
      continue;
    input.state = std::make_unique<fb::StateT>();
    input.state->like = *like++;
    input.state->scale_numerator = declared.state->scaleNumerator;
    input.state->scale_denominator = declared.state->scaleDenominator;
    input.state->init = declared.state->init;
  }
}

/// Walks some operators from the `first`, adds their results to `shapes`, and gives the next. One
/// table for the whole graph could take a hundred times the file's size.
Result<size_t> walkStretch(const Listing &listing, size_t first, std::vector<Shape> &shapes,
                           WalkedScalars scalars) {
  constexpr size_t kMostOperandsAndResults = 1 << 14;
  fb::SignatureT signature;
  signature.shapes = std::make_unique<fb::ShapeTableT>();
  Recorder recorder(listing, !scalars, *signature.shapes);
  std::vector<ops::Sides<Recorder>> made;
  auto sidesOf = [&](size_t tensor) -> ops::Sides<Recorder> {
    if (tensor >= shapes.size())
      return made[tensor - shapes.size()];
    return {recorder.literal(shapes[tensor].height), recorder.literal(shapes[tensor].width)};
  };
  size_t index = first;
  for (size_t work = 0; index < listing.nodes.size() && work < kMostOperandsAndResults; ++index) {
    const Node &node = listing.nodes[index];
    std::vector<ops::Sides<Recorder>> operands;
    std::ranges::transform(node.operands, std::back_inserter(operands), sidesOf);
    made.insert(made.end(), node.out.size(), recorder.walk(index, operands));
    work += node.operands.size() + node.out.size();
  }

  for (size_t tensor = shapes.size(); ops::Sides<Recorder> sides : made) {
    fb::OutputT &result = append(signature.outputs);
    result.channels = listing.tensors[tensor++].channels;
    result.height = sides.height.step;
    result.width = sides.width.step;
  }
  WAIOPS_ASSIGN(DecodeShapes found,
                walkShapes(signature, {}, scalars.value_or(std::span<const int64_t>())));
  shapes.insert(shapes.end(), found.outputs.begin(), found.outputs.end());
  return index;
}

} // namespace

fb::SignatureT declaredSignature(const Listing &listing) {
  fb::SignatureT signature;
  signature.meta = listing.meta;
  recordInputs(listing, signature);
  for (const ScalarDeclaration &declared : listing.scalars) {
    fb::ScalarT &scalar = append(signature.scalars);
    scalar.name = declared.name;
    scalar.lo = declared.range.lo;
    scalar.hi = declared.range.hi;
  }
  std::map<int, Interval> hulls; // every output may name one tensor of many channels
  for (int number : listing.outputTensors) {
    const ListedTensor &tensor = listing.tensors[number];
    if (!hulls.contains(number))
      hulls[number] = tensor.bounds.empty() ? ops::kAnyInteger : hullOf(tensor.bounds);
    Interval range = hulls[number];
    fb::OutputT &output = append(signature.outputs);
    output.name = tensor.name;
    output.channels = tensor.channels;
    output.lo = range.lo;
    output.hi = range.hi;
  }
  return signature;
}

Result<std::vector<Shape>> walkedShapes(const Listing &listing, std::vector<Shape> shapes,
                                        WalkedScalars scalars) {
  for (size_t next = 0; next < listing.nodes.size();) {
    WAIOPS_ASSIGN(next, walkStretch(listing, next, shapes, scalars));
  }
  return shapes;
}

Result<std::vector<Shape>> plannedShapes(const Listing &listing) {
  if (!listing.inputs[0].maxHeight)
    return std::vector<Shape>();
  fb::SignatureT declared;
  recordInputs(listing, declared);
  std::vector<Shape> shapes;
  for (const auto &input : declared.inputs) {
    shapes.push_back({input->channels, input->max_height, input->max_width});
    WAIOPS_TRY(checkInputShape(declared, shapes.size() - 1, shapes.back()));
  }
  return walkedShapes(listing, std::move(shapes), std::nullopt);
}

Walk::Walk(const Listing &listing) : recorded(declaredSignature(listing)) {
  recordTable(listing);
  recordResultSides(listing);
}

void Walk::recordTable(const Listing &listing) {
  recorded.shapes = std::make_unique<fb::ShapeTableT>();
  Recorder recorder(listing, false, *recorded.shapes);

  std::vector<ops::Sides<Recorder>> sides;
  for (int64_t input = 0; input < std::ssize(listing.inputs); ++input)
    sides.push_back({recorder.argument(Operation::InputHeight, input),
                     recorder.argument(Operation::InputWidth, input)});
  for (size_t index = 0; index < listing.nodes.size(); ++index) {
    std::vector<ops::Sides<Recorder>> operands;
    for (int operand : listing.nodes[index].operands)
      operands.push_back(sides[operand]);
    sides.insert(sides.end(), listing.nodes[index].out.size(), recorder.walk(index, operands));
  }
  for (size_t index = 0; index < sides.size(); ++index)
    tensors.push_back(
        {listing.tensors[index].channels, sides[index].height.step, sides[index].width.step});
}

void Walk::recordResultSides(const Listing &listing) {
  auto next = listing.nextTensors.begin();
  for (const auto &input : recorded.inputs)
    if (input->state) {
      input->state->next_height = tensors[*next].height;
      input->state->next_width = tensors[*next++].width;
    }
  auto number = listing.outputTensors.begin();
  for (const auto &output : recorded.outputs) {
    output->height = tensors[*number].height;
    output->width = tensors[*number++].width;
  }
}

Result<std::vector<Shape>> Walk::shapes(const DecodeArguments &arguments) const {
  WAIOPS_ASSIGN(DecodeShapes checked, evaluateSignature(recorded, arguments));
  std::vector<CheckedSize> values =
      evaluateExpressions(recorded.shapes->expressions, {checked.inputs, arguments.scalars});
  std::vector<Shape> all;
  for (const RecordedShape &tensor : tensors)
    all.push_back({tensor.channels, *values[tensor.height], *values[tensor.width]});
  return all;
}

} // namespace waiops
