#include "dialect/interpreter/Effort.h"

#include "dialect/check/Walk.h"
#include "dialect/graph/Graph.h"

namespace waiops {
namespace {

/// A tap also finds its place in the plane, which takes as long as several products.
constexpr double kTermsForTap = 4;

template <class Op> double termsOf(const Op &op, double resultElements, double operandElements) {
  if constexpr (std::is_same_v<Op, ops::ConvTranspose>) {
    double taps = 1;
    for (ops::Axis axis : {ops::Rows, ops::Columns})
      taps *= double(op.dilation[axis] == 1 ? (op.kernel[axis] - 1) / op.stride[axis] + 1
                                            : op.kernel[axis]);
    return resultElements * taps * (double(op.inputsPerGroup()) + kTermsForTap);
  } else if constexpr (std::is_same_v<Op, ops::Conv>) {
    return resultElements * double(op.taps()) * (double(op.inputsPerGroup()) + kTermsForTap);
  } else if constexpr (std::is_same_v<Op, ops::MaxPool>) {
    return resultElements * double(op.kernel[ops::Rows] * op.kernel[ops::Columns]) * kTermsForTap;
  } else if constexpr (std::is_same_v<Op, ops::FullyConnected>) {
    return resultElements * double(op.inputChannels);
  } else if constexpr (std::is_base_of_v<ops::Grouped, Op>) {
    return (std::is_same_v<Op, ops::Apply> ? resultElements : operandElements) *
           double(op.groupSize());
  } else {
    return (resultElements * Op::kArity.results + operandElements) * kTermsForTap;
  }
}

} // namespace

Result<Effort> effortOf(const Graph &graph, std::span<const Shape> inputs,
                        std::span<const int64_t> scalars) {
  const Listing &listing = graph.listing();
  WAIOPS_ASSIGN(std::vector<Shape> shapes, Walk(listing).shapes({inputs, scalars, {}}));
  auto elementsOf = [&](size_t tensor) { return double(shapes[tensor].elements()); };

  Effort effort;
  for (size_t input = 0; input < listing.inputs.size(); ++input)
    effort.edgeElements += elementsOf(input);
  for (const std::vector<int> *kept : {&listing.outputTensors, &listing.nextTensors})
    for (int tensor : *kept)
      effort.edgeElements += elementsOf(tensor);
  for (const Node &node : listing.nodes) {
    double operandElements = node.operands.empty() ? 0 : elementsOf(node.operands[0]);
    std::visit(
        [&]<class Op>(const Op &op) {
          effort.terms += termsOf(op, elementsOf(node.firstResult), operandElements);
          if constexpr (std::is_base_of_v<ops::Convolution, Op>)
            effort.weights += double(op.weights.size());
        },
        node.op);
  }
  return effort;
}

} // namespace waiops
