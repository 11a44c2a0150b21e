#include "runtime/core/Signature.h"

#include "runtime/core/ElementCap.h"
#include "runtime/core/Expression.h"
#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops {
namespace {

Failure inputRefusal(Code code, const fb::InputT &input, size_t number, const std::string &what) {
  return {code, joinText(input.state ? "state '" : "input '", input.name, "' ", what),
          joinText("input:", number)};
}

std::vector<size_t> inputNumbers(const fb::SignatureT &signature, bool states) {
  std::vector<size_t> numbers;
  for (size_t number = 0; number < signature.inputs.size(); ++number)
    if ((signature.inputs[number]->state != nullptr) == states)
      numbers.push_back(number);
  return numbers;
}

Status checkScalars(const fb::SignatureT &signature, std::span<const int64_t> scalars) {
  if (scalars.size() != signature.scalars.size())
    return Failure{Code::ModelMismatch,
                   joinText("the number of scalars is ", scalars.size(), ", and the graph takes ",
                            signature.scalars.size()),
                   joinText("scalar:", scalars.size())};
  for (size_t number = 0; number < scalars.size(); ++number) {
    const fb::ScalarT &scalar = *signature.scalars[number];
    if (scalars[number] < scalar.lo || scalars[number] > scalar.hi)
      return Failure{Code::FieldRange,
                     joinText("scalar '", scalar.name, "' is ", scalars[number],
                              ", and must be in ", scalar.lo, "..", scalar.hi),
                     joinText("scalar:", number)};
  }
  return ok();
}

std::string fillPlaceholders(std::string_view pattern, CheckedSize left, CheckedSize right) {
  std::string message;
  while (!pattern.empty()) {
    if (pattern.starts_with("{0}") || pattern.starts_with("{1}")) {
      CheckedSize value = pattern[1] == '0' ? left : right;
      message += value ? std::to_string(*value) : "past 64 bits";
      pattern.remove_prefix(3);
    } else {
      message += pattern.front();
      pattern.remove_prefix(1);
    }
  }
  return message;
}

std::string adviceOnMaxElems(int64_t needed) {
  if (needed <= kHighestMaxElems)
    return joinText("; raise max_elems to at least ", needed);
  return joinText("; no max_elems allows this size, as a tensor would pass ", kHighestMaxElems,
                  " elements");
}

/// For the whole table, as a later tensor may be larger than the first that is refused.
int64_t maxElemsNeeded(const fb::ShapeTableT &table, std::span<const CheckedSize> values) {
  int64_t needed = 0;
  for (const auto &condition : table.conditions) {
    if (!condition->message.ends_with(kRaiseMaxElems))
      continue;
    int64_t elements = values[condition->left].value_or(INT64_MAX);
    if (elements > values[condition->right].value_or(0))
      needed = std::max(needed, elements);
  }
  return needed;
}

Status checkCondition(const fb::ShapeTableT &table, const fb::ConditionT &condition,
                      std::span<const CheckedSize> values) {
  CheckedSize left = values[condition.left], right = values[condition.right];
  if (left && right &&
      (condition.relation == fb::Relation::Equal ? *left == *right : *left <= *right))
    return ok();
  std::string message = fillPlaceholders(condition.message, left, right);
  if (condition.message.ends_with(kRaiseMaxElems))
    message = message.substr(0, message.size() - kRaiseMaxElems.size()) +
              adviceOnMaxElems(maxElemsNeeded(table, values));
  return Failure{static_cast<Code>(condition.code), message, condition.site};
}

/// The conditions of a sound table have already capped these sides; a damaged one's may not have.
Result<Shape> resultShape(int64_t channels, CheckedSize height, CheckedSize width) {
  int64_t bytes = 0;
  if (!height || !width || *height < 1 || *height > kMaxSideLength || *width < 1 ||
      *width > kMaxSideLength || __builtin_mul_overflow(channels * 8, *height * *width, &bytes))
    return Failure{Code::File, "the bundle is damaged: its shape table gives impossible sides"};
  return Shape{channels, *height, *width};
}

} // namespace

std::vector<size_t> passedInputNumbers(const fb::SignatureT &signature) {
  return inputNumbers(signature, false);
}

std::vector<size_t> stateInputNumbers(const fb::SignatureT &signature) {
  return inputNumbers(signature, true);
}

Shape firstStateShape(const fb::InputT &state, const Shape &like) {
  int64_t numerator = state.state->scale_numerator, denominator = state.state->scale_denominator;
  auto scale = [&](int64_t side) { return (side * numerator + denominator - 1) / denominator; };
  return {state.channels, scale(like.height), scale(like.width)};
}

Status checkInputShape(const fb::SignatureT &signature, size_t number, const Shape &shape) {
  const fb::InputT &input = *signature.inputs[number];
  if (shape.channels != input.channels)
    return inputRefusal(
        Code::ModelMismatch, input, number,
        joinText("has ", shape.channels, " channels, and the graph takes ", input.channels));

  auto refuseSides = [&](Code code, const auto &...allowed) {
    return inputRefusal(code, input, number,
                        joinText("has sides ", shape.height, "x", shape.width, allowed...));
  };
  if (shape.height < 1 || shape.width < 1)
    return refuseSides(Code::ModelMismatch, ", and each must be at least 1");
  auto cap = [](int64_t declared) {
    return declared ? std::min(declared, kMaxSideLength) : kMaxSideLength;
  };
  int64_t maxHeight = cap(input.max_height), maxWidth = cap(input.max_width);
  if (shape.height > maxHeight || shape.width > maxWidth)
    return refuseSides(Code::TooLarge, ", and the most allowed is ", maxHeight, "x", maxWidth);
  int64_t positions = std::min(shape.height * shape.width, kHighestMaxElems + 1);
  if (static_cast<uint64_t>(positions) > signature.max_elems / input.channels)
    return refuseSides(Code::TooLarge, " in ", shape.channels, " channels, and max_elems is ",
                       signature.max_elems, adviceOnMaxElems(positions * shape.channels));
  return ok();
}

Result<std::vector<Shape>> checkArguments(const fb::SignatureT &signature,
                                          const DecodeArguments &arguments) {
  size_t wanted = passedInputNumbers(signature).size();
  if (arguments.inputs.size() != wanted)
    return Failure{Code::ModelMismatch,
                   joinText("the number of inputs is ", arguments.inputs.size(),
                            ", and the graph takes ", wanted),
                   joinText("input:", arguments.inputs.size())};

  std::vector<Shape> shapes;
  size_t passed = 0, states = 0;
  for (const auto &input : signature.inputs) {
    if (input->state) {
      auto held = states < arguments.states.size() ? arguments.states[states] : std::nullopt;
      shapes.push_back(held ? *held : firstStateShape(*input, shapes[input->state->like]));
      ++states;
    } else {
      shapes.push_back(arguments.inputs[passed++]);
    }
    WAIOPS_TRY(checkInputShape(signature, shapes.size() - 1, shapes.back()));
  }
  WAIOPS_TRY(checkScalars(signature, arguments.scalars));
  return shapes;
}

Result<DecodeShapes> evaluateSignature(const fb::SignatureT &signature,
                                       const DecodeArguments &arguments) {
  WAIOPS_ASSIGN(std::vector<Shape> inputs, checkArguments(signature, arguments));
  return walkShapes(signature, std::move(inputs), arguments.scalars);
}

Result<DecodeShapes> walkShapes(const fb::SignatureT &signature, std::vector<Shape> inputs,
                                std::span<const int64_t> scalars) {
  DecodeShapes shapes{.inputs = std::move(inputs)};
  auto values = evaluateExpressions(signature.shapes->expressions, {shapes.inputs, scalars});
  for (const auto &condition : signature.shapes->conditions)
    WAIOPS_TRY(checkCondition(*signature.shapes, *condition, values));

  for (const auto &output : signature.outputs) {
    WAIOPS_ASSIGN(shapes.outputs.emplace_back(),
                  resultShape(output->channels, values[output->height], values[output->width]));
  }
  for (const auto &input : signature.inputs) {
    if (const fb::StateT *state = input->state.get()) {
      WAIOPS_ASSIGN(
          shapes.nextStates.emplace_back(),
          resultShape(input->channels, values[state->next_height], values[state->next_width]));
    }
  }
  return shapes;
}

Failure elementOutOfRange(const fb::SignatureT &signature, size_t number, const Shape &shape,
                          int64_t position, std::string_view value) {
  const fb::InputT &input = *signature.inputs[number];
  int64_t rows = position / shape.width;
  return inputRefusal(Code::FieldRange, input, number,
                      joinText("has ", value, " at channel ", rows / shape.height, ", row ",
                               rows % shape.height, ", column ", position % shape.width,
                               ", and its elements must be in ", input.lo, "..", input.hi));
}

Status checkInputRange(const fb::SignatureT &signature, size_t number, const Tensor &tensor) {
  const fb::InputT &input = *signature.inputs[number];
  auto outside = std::ranges::find_if(
      tensor.data, [&](int64_t value) { return value < input.lo || value > input.hi; });
  if (outside == tensor.data.end())
    return ok();
  return elementOutOfRange(signature, number, tensor.shape, outside - tensor.data.begin(),
                           std::to_string(*outside));
}

} // namespace waiops
