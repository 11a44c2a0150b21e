#include "dialect/import/tosa/Rules.h"

#include "dialect/import/tosa/Reader.h"

#include <bit>
#include <cmath>

namespace waiops::importer {
namespace tosa {
namespace {

Rule ruleOf(const Apply &apply, const std::string &attributes) {
  auto rule = [=](const Call &given) -> Values {
    auto type = Type(given.integer("result_type", 0));
    require(rangeOf(type).has_value(), "only the integer profile is supported");
    Node node = given.node;
    Call call{node, given.opset, given.net, given.in};
    if (call.has(0))
      node.attributes["operand_type"].value = [&] { return listOf({int(given.at(0).type())}); };
    for (Value &operand : call.in) {
      requireShape(rangeOf(operand.type()).has_value(), "its operands must be integers");
      operand.view.type = Type::Float;
    }
    call.net.network.quantised = true;
    // This also carries out any pending scaling, so that every operand counts in steps of 1.
    Value y = wrapped(call, apply(call), typeRange(call));
    if (y.constant) {
      Constant typed = y.constant->reshaped(y.dims());
      typed.type = type;
      return {typed};
    }
    y.view.type = type;
    return {y};
  };
  return {rule, attributes + " result_type result_shape"};
}

Rules makeRules() {
  Rules rules;
  for (const char *name : {"const", "const_shape"})
    addRule(rules, name, [](const Call &call) { return call.attribute("values"); }, "values");
  rules["arith.constant"] =
      ruleOf([](const Call &call) { return call.attribute("value"); }, "value");
  rules["func.return"] = standardRules().at("Identity");
  addElementwiseRules(rules);
  addTensorRules(rules);
  return rules;
}

} // namespace

void addRule(Rules &rules, const std::string &name, const Apply &apply,
             const std::string &attributes) {
  rules["tosa." + name] = ruleOf(apply, attributes);
}

Constant listOf(const Dims &values) {
  return {{std::ssize(values)}, {values.begin(), values.end()}, Type::Int64};
}

Interval typeRange(const Call &call, const char *attribute) {
  return *rangeOf(Type(call.integer(attribute, 0)));
}

Value like(const Call &call, const char *op, Values operands,
           const std::map<std::string, Dims> &attributes) {
  Node node{call.node.name, op};
  for (const auto &[name, values] : attributes)
    node.attributes[name].value = [constant = listOf(values)] { return constant; };
  return standardRules().at(op).apply({node, 13, call.net, std::move(operands)})[0];
}

Apply same(const char *op, const char *from, const char *to) {
  return [=](const Call &call) {
    return from ? like(call, op, call.in, {{to, call.integers(from)}}) : like(call, op, call.in);
  };
}

Value exactly(const Call &call, const Value &x, Layer approximate, const Layer::Exact &exact) {
  if (x.constant) {
    require(approximate.kind == Kind::Function, "it cannot be folded, and has only constants");
    return applyFunction(call.net, x, approximate.function);
  }
  approximate.in = {x.view.layer};
  approximate.exact = exact;
  return x.view.of(call.net.add(std::move(approximate)));
}

Value exactly(const Call &call, const Value &a, const Value &b,
              const std::function<double(double, double)> &approximate, const Layer::Exact &exact) {
  if (a.constant && b.constant)
    return foldBinary(*a.constant, *b.constant, approximate);
  Value y = combine(call.net, Kind::Binary, a, b);
  call.net.network.layers[y.view.layer].binary = approximate;
  call.net.network.layers[y.view.layer].exact = exact;
  return y;
}

Value centred(const Call &call, size_t operand, size_t zero) {
  return subtract(call.net, call.at(operand), scalar(call.constant(zero).scalar()));
}

Value times(const Call &call, const Value &a, const Value &b) {
  Value y = combine(call.net, Kind::Mul, a, b);
  if (!y.constant && call.net.network.layers[y.view.layer].kind == Kind::Mul)
    call.net.network.layers[y.view.layer].exact = [](GraphBuilder &graph, const Tensors &in) {
      return graph.add("mul", in);
    };
  return y;
}

Value wrapped(const Call &call, const Value &x, Interval range) {
  int64_t bits = std::bit_width(uint64_t(range.hi) - uint64_t(range.lo));
  auto low = [=, turn = std::ldexp(1, int(bits))](double value) {
    return bits > 32 ? value : value - turn * std::floor((value - double(range.lo)) / turn);
  };
  return exactly(call, x, {.kind = Kind::Function, .function = low},
                 [=](GraphBuilder &graph, const Tensors &in) {
                   if (range.contains(graph.bound(in[0])))
                     return in[0];
                   int turns = graph.add("rescale", in,
                                         {{"add", -range.lo}, {"shift", bits}, {"round", "floor"}});
                   int high = graph.add("rescale", {turns}, {{"mul", int64_t{1} << bits}});
                   return graph.clamp(graph.add("sub", {in[0], high}), range);
                 });
}

Value saturated(const Call &call, const Value &x) {
  Interval range = typeRange(call);
  return like(call, "Clip", {x, scalar(double(range.lo)), scalar(double(range.hi))});
}

} // namespace tosa

Result<Network> readTosa(const onnx::Model &model, onnx::ReadOptions options) {
  static const onnx::Rules kRules = tosa::makeRules();
  options.rules = &kRules;
  options.channelsLast = true;
  return readNetwork(model, options);
}

} // namespace waiops::importer
