#include "dialect/import/tosa/Check.h"

#include "dialect/graph/Graph.h"
#include "dialect/import/tosa/Evaluate.h"
#include "dialect/interpreter/Interpreter.h"

#include <bit>
#include <random>

namespace waiops::importer {
namespace {

using tosa::Array;

/// For each element of a tensor of the graph, its place in an item of the function's.
std::vector<int64_t> placesOf(const Port &port, Shape shape) {
  std::string order;
  for (const std::string &letters : port.axes)
    order += letters;
  int64_t sizes[] = {shape.channels, shape.height, shape.width}, strides[3] = {}, stride = 1;
  for (size_t index = order.size(); index-- > 0;)
    if (size_t axis = std::string_view("CHW").find(order[index]); axis < 3) {
      strides[axis] = stride;
      stride *= sizes[axis];
    }
  std::vector<int64_t> places;
  for (int64_t c = 0; c < shape.channels; ++c)
    for (int64_t row = 0; row < shape.height; ++row)
      for (int64_t column = 0; column < shape.width; ++column)
        places.push_back(c * strides[0] + row * strides[1] + column * strides[2]);
  return places;
}

Array randomArgument(const onnx::DeclaredInput &input, const Port &port, Shape shape,
                     int64_t mostItems, std::mt19937_64 &random) {
  Array x{*input.dims, {}, input.type};
  for (size_t axis = 0; axis < x.dims.size(); ++axis) {
    const std::string &letter = port.axes[axis];
    x.dims[axis] = letter == "N"   ? std::clamp<int64_t>(x.dims[axis], 1, mostItems)
                   : letter == "C" ? shape.channels
                   : letter == "H" ? shape.height
                                   : shape.width;
  }
  Interval range = port.encoding->range;
  auto count = uint64_t(range.hi - range.lo + 1);
  x.data.resize(onnx::elementsOf(x.dims));
  // Wide integers come in all magnitudes, as the greatest would saturate whatever follows.
  for (int64_t &value : x.data) {
    value = range.lo + int64_t(random() % count);
    value >>= count > 256 ? random() % (std::bit_width(count) - 4) : 0;
  }
  return x;
}

} // namespace

Result<std::optional<std::string>> checkTosa(const onnx::Model &model, const Network &network,
                                             std::string_view packed,
                                             const std::vector<Shape> &shapes, int64_t mostItems) {
  // The graph takes the batch's last item.
  std::mt19937_64 random;
  std::vector<Array> arguments;
  std::vector<Tensor> inputs;
  for (const onnx::DeclaredInput &input : model.inputs) {
    Array &x = arguments.emplace_back();
    size_t index = inputs.size();
    if (index == network.inputs.size() || network.inputs[index].name != input.name)
      continue; // no result depends on it
    x = randomArgument(input, network.inputs[index], shapes[index], mostItems, random);
    Tensor &tensor = inputs.emplace_back(Tensor{shapes[index]});
    for (int64_t place : placesOf(network.inputs[index], tensor.shape))
      tensor.data.push_back(x.data.end()[place - tensor.shape.elements()]);
  }
  int64_t items = std::min(network.batch, mostItems);
  Result<std::vector<Array>> expected = tosa::evaluate(model, std::move(arguments));
  if (!expected)
    return {expected.failure().message};
  WAIOPS_ASSIGN(Graph graph, Graph::load(packed));
  WAIOPS_ASSIGN(std::vector<Tensor> outputs, Interpreter(graph).decode(inputs));

  for (size_t index = 0; index < outputs.size(); ++index) {
    const Port &port = network.outputs[index];
    const Array &wanted = (*expected)[index];
    const Tensor &found = outputs[index];
    int64_t count = found.shape.elements(), wrong = 0;
    if (std::ssize(wanted.data) != items * count)
      return {joinText(port.name, " has ", items * count, " elements, and TOSA gives it the shape ",
                       onnx::spell(wanted.dims))};
    std::vector<int64_t> places = placesOf(port, found.shape);
    std::string first;
    for (int64_t at = 0; at < count; ++at)
      if (int64_t value = wanted.data.end()[places[at] - count];
          value != found.data[at] && wrong++ == 0)
        first = joinText(found.data[at], " where TOSA gives ", value);
    if (wrong > 0)
      return {
          joinText(port.name, " is wrong in ", wrong, " of ", count, " elements, such as ", first)};
  }
  return {std::nullopt};
}

} // namespace waiops::importer
