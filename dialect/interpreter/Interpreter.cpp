#include "dialect/interpreter/Interpreter.h"

#include "dialect/check/Certify.h"
#include "dialect/check/Refusal.h"
#include "dialect/check/Walk.h"
#include "dialect/graph/Graph.h"
#include "dialect/interpreter/Evaluate.h"
#include "dialect/interpreter/Lifetimes.h"

namespace waiops {
namespace {

std::vector<Tensor> collect(const std::vector<Array> &arrays, std::span<const int> numbers) {
  std::vector<Tensor> tensors;
  for (int number : numbers)
    tensors.push_back(arrays[number].toTensor());
  return tensors;
}

} // namespace

class Interpreter::Sequence {
public:
  Sequence(const Listing &listing, InterpreterOptions options)
      : listing(listing), options(options), walk(listing), lifetimes(listing) {}

  /// SPEC §6.
  Result<std::vector<Tensor>> decode(std::span<const Tensor> inputs,
                                     std::span<const int64_t> scalars) {
    WAIOPS_ASSIGN(std::vector<Shape> shapes, shapesOf(inputs, scalars));
    WAIOPS_ASSIGN(std::vector<const Tensor *> given, checkInputs(inputs));
    WAIOPS_TRY(lifetimes.checkMemory(shapes, options.memoryBytes));

    std::vector<Array> arrays(listing.tensors.size());
    for (size_t number = 0; number < given.size(); ++number)
      arrays[number] = given[number] ? Array(*given[number])
                                     : Array(shapes[number], listing.inputs[number].state->init);
    for (size_t index = 0; index < listing.nodes.size(); ++index) {
      WAIOPS_TRY(options.progress.report(double(index) / double(listing.nodes.size())));
      const Node &node = listing.nodes[index];
      if (Status status = run(node, shapes[node.firstResult], scalars, arrays); !status)
        return inContext(describeOperator(index, nameOf(node.op)), status.failure());
      for (int tensor : lifetimes.endingAt(index))
        arrays[tensor] = {};
    }
    std::vector<Tensor> outputs = collect(arrays, listing.outputTensors);
    state = collect(arrays, listing.nextTensors);
    return outputs;
  }

  const Listing &listing;
  std::vector<Tensor> state;

private:
  /// Steps 1 to 3.
  Result<std::vector<Shape>> shapesOf(std::span<const Tensor> inputs,
                                      std::span<const int64_t> scalars) const {
    std::vector<Shape> passed;
    for (const Tensor &input : inputs)
      passed.push_back(input.shape);
    std::vector<std::optional<Shape>> held;
    for (const Tensor &value : state)
      held.emplace_back(value.shape);
    return walk.shapes({passed, scalars, held});
  }

  /// Step 4. Gives every input's value, which is null for a state before the first decode.
  Result<std::vector<const Tensor *>> checkInputs(std::span<const Tensor> inputs) const {
    std::vector<const Tensor *> given;
    size_t passed = 0, held = 0;
    for (const InputDeclaration &input : listing.inputs) {
      given.push_back(!input.state ? &inputs[passed++] : state.empty() ? nullptr : &state[held++]);
      if (given.back())
        WAIOPS_TRY(checkElements(given.size() - 1, *given.back()));
    }
    return given;
  }

  Status checkElements(size_t number, const Tensor &tensor) const {
    if (std::ssize(tensor.data) != tensor.shape.elements())
      return Failure{Code::Usage,
                     joinText("input ", number, " has ", tensor.data.size(),
                              " elements, and its shape has ", tensor.shape.elements())};
    return checkInputRange(walk.signature(), number, tensor);
  }

  Status run(const Node &node, const Shape &shape, std::span<const int64_t> scalars,
             std::vector<Array> &arrays) const {
    std::vector<const Array *> operands;
    for (int operand : node.operands)
      operands.push_back(&arrays[operand]);
    std::span<Array> results = std::span(arrays).subspan(node.firstResult, node.out.size());
    for (Array &result : results)
      result = Array(shape);

    if (!options.checkBounds) {
      evaluate(node.op, {operands, scalars, results});
      return ok();
    }
    WAIOPS_ASSIGN(DerivedBounds bounds, deriveBounds(listing, node));
    return evaluateChecked(node.op, {operands, scalars, results}, bounds);
  }

  InterpreterOptions options;
  Walk walk;
  Lifetimes lifetimes;
};

Interpreter::Interpreter(const Graph &graph, InterpreterOptions options)
    : sequence(std::make_unique<Sequence>(graph.listing(), options)) {}
Interpreter::Interpreter(Interpreter &&) noexcept = default;
Interpreter &Interpreter::operator=(Interpreter &&) noexcept = default;
Interpreter::~Interpreter() = default;

Result<std::vector<Tensor>> Interpreter::decode(std::span<const Tensor> inputs,
                                                std::span<const int64_t> scalars) try {
  return sequence->decode(inputs, scalars);
} catch (const std::bad_alloc &) {
  return Failure{Code::DeviceLimit, "there is not enough memory for the interpreter's tensors"};
}

const std::vector<Tensor> &Interpreter::state() const { return sequence->state; }

Status Interpreter::setState(std::vector<Tensor> state) {
  size_t wanted = sequence->listing.nextTensors.size();
  if (!state.empty() && state.size() != wanted)
    return Failure{Code::Usage, joinText("the state has ", state.size(),
                                         " tensors, and the graph has ", wanted, " state inputs")};
  sequence->state = std::move(state);
  return ok();
}

} // namespace waiops
