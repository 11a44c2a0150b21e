// Operators that only make or combine constants, as in an exporter's arithmetic on shapes.
#include "dialect/import/onnx/Call.h"

#include <cmath>

namespace waiops::importer::onnx {
namespace {

Values constant(const Call &call) {
  require(call.node.attributes.size() == 1, "it must have one value");
  return {call.attribute(call.node.attributes.begin()->first)};
}

Values shape(const Call &call) {
  const Value &x = call.at(0);
  Constant all{{x.rank()}, {}, Type::Int64};
  for (int64_t dim : x.dims())
    all.data.push_back(double(dim));
  for (int64_t axis = 0; axis < x.view.rank(); ++axis)
    all.sized.push_back(x.view.spansSides(axis));
  if (!x.constant)
    call.net.measure(x.view.layer);
  auto end = [&](std::string_view name, int64_t absent) {
    int64_t given = call.integer(name, absent);
    return std::clamp<int64_t>(given < 0 ? given + x.rank() : given, 0, x.rank());
  };
  int64_t first = end("start", 0);
  return {all.strided({std::max<int64_t>(0, end("end", x.rank()) - first)}, {1}, first)};
}

Values size(const Call &call) {
  Constant count{{}, {double(elementsOf(call.at(0).dims()))}, Type::Int64};
  count.sized = {double(!call.at(0).constant)};
  return {count};
}

Values constantOfShape(const Call &call) {
  Constant fill = call.hasAttribute("value") ? call.attribute("value") : Constant{{}, {0}};
  if (call.folded(0).isSized())
    fill.sized = {1};
  return {fill.reshaped({}).broadcast(call.folded(0).integers())};
}

Values range(const Call &call) {
  double first = call.constant(0).scalar(), step = call.constant(2).scalar();
  double count = std::max(0.0, std::ceil((call.constant(1).scalar() - first) / step));
  require(step != 0, "its step is 0");
  Constant result{{int64_t(std::min(count, 0x1p60))}, {}, call.at(0).type()};
  if (!Budget::form(elementsOf(result.dims)))
    return {result};
  for (int64_t index = 0; index < result.dims[0]; ++index)
    result.data.push_back(first + double(index) * step);
  return {result};
}

Values where(const Call &call) {
  // Infinity times 0 is not 0, so each side is masked by selection.
  Constant chosen = foldBinary(call.folded(1), call.folded(0),
                               [](double x, double condition) { return condition != 0 ? x : 0; });
  Constant other = foldBinary(call.folded(2), call.folded(0),
                              [](double x, double condition) { return condition != 0 ? 0 : x; });
  return {foldBinary(chosen, other, std::plus())};
}

Rule comparison(const std::function<double(double, double)> &holds) {
  return {[=](const Call &call) -> Values {
    Constant result = foldBinary(call.folded(0), call.folded(1), holds);
    result.type = Type::Bool;
    return {result};
  }};
}

Values modulo(const Call &call) {
  bool truncates = call.integer("fmod", 0) != 0;
  return {foldBinary(call.folded(0), call.folded(1), [&](double a, double b) {
    return truncates ? std::fmod(a, b) : a - b * std::floor(a / b);
  })};
}

} // namespace

Value scalar(double value) { return Constant{{}, {value}}; }

Constant foldBinary(const Constant &a, const Constant &b,
                    const std::function<double(double, double)> &function) {
  Dims dims = broadcastDims(a.dims, b.dims);
  Constant result = a.broadcast(dims), other = b.broadcast(dims);
  if (result.isHollow() || other.isHollow())
    return {dims, {}, a.type};
  result.steps.clear();
  if (!other.sized.empty())
    result.sized.resize(result.data.size());
  for (size_t at = 0; at < result.data.size(); ++at) {
    double value = function(result.data[at], other.data[at]);
    result.data[at] = isReal(a.type) ? value : std::trunc(value);
    if (!other.sized.empty())
      result.sized[at] = std::max(result.sized[at], other.sized[at]);
  }
  return result;
}

void addFoldingRules(Rules &rules) {
  rules["Constant"] = {constant, "value value_float value_floats value_int value_ints"};
  rules["ConstantOfShape"] = {constantOfShape, "value"};
  rules["Shape"] = {shape, "start end"};
  rules["Size"] = {size};
  rules["Range"] = {range};
  rules["Where"] = {where};
  rules["Mod"] = {modulo, "fmod"};
  rules["Equal"] = comparison(std::equal_to());
  rules["And"] = comparison(std::logical_and());
  rules["Or"] = comparison(std::logical_or());
  rules["Not"] = {[](const Call &call) -> Values {
    return {foldBinary(call.folded(0), *scalar(0).constant, std::equal_to())};
  }};
  rules["LessOrEqual"] = comparison(std::less_equal());
  rules["GreaterOrEqual"] = comparison(std::greater_equal());
  rules["Less"] = comparison(std::less());
  rules["Greater"] = comparison(std::greater());
}

} // namespace waiops::importer::onnx
