// Functions of one real number, which become tables.
#include "dialect/import/onnx/Call.h"

#include <cmath>
#include <numbers>

namespace waiops::importer::onnx {
namespace {

using Function = std::function<double(double)>;

Value realOperand(const Call &call) { return call.at(0).constant ? call.at(0) : call.real(0); }

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

/// `make` reads the node's attributes, and gives the function.
Rule table(const std::function<Function(const Call &)> &make, const char *attributes) {
  return {[=](const Call &call) -> Values {
            return {applyFunction(call.net, realOperand(call), make(call))};
          },
          attributes};
}

Function gelu(const Call &call) {
  if (call.text("approximate", "none") == "none")
    return [](double x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2)); };
  return [](double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  };
}

Function exponentialUnit(const Call &call) {
  bool scaled = call.node.op == "Selu";
  double alpha = call.number("alpha", scaled ? 1.6732632423543772 : 1);
  double gamma = call.number("gamma", scaled ? 1.0507009873554805 : 1);
  double width = call.node.op == "Celu" ? alpha : 1;
  return [=](double x) { return gamma * (x > 0 ? x : alpha * std::expm1(x / width)); };
}

Function hardSigmoid(const Call &call) {
  double alpha = call.number("alpha", 0.2), beta = call.number("beta", 0.5);
  return [=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); };
}

/// As a quotient, so that a pole within the calibrated range is refused.
Values tangent(const Call &call) {
  Value sine = applyFunction(call.net, realOperand(call), [](double x) { return std::sin(x); });
  Value cosine = applyFunction(call.net, call.at(0), [](double x) { return std::cos(x); });
  return {combine(call.net, Kind::Div, sine, cosine)};
}

/// The powers in Log(ReduceSum(Exp(x))) span more than any grid does, so there the greatest x is
/// taken out first.
Values logarithm(const Call &call) {
  Assembler &net = call.net;
  const std::vector<Layer> &layers = net.network.layers;
  Value sum = realOperand(call);
  auto log = [](double x) { return std::log(x); };
  int powers = sum.view.layer;
  for (int step = 0;
       step < 3 && powers >= 0 && layers[powers].op == "ReduceSum" && !layers[powers].selects();
       ++step)
    powers = layers[powers].in[0];
  if (powers < 0 || layers[powers].op != "Exp" ||
      net.shapeOf(powers) == net.shapeOf(sum.view.layer))
    return {applyFunction(net, sum, log)};

  View x = net.viewOf(layers[powers].in[0], "NCHW", sum.type());
  Dims kept = net.viewOf(sum.view.layer, "NCHW", sum.type()).dims();
  Constant axes{{0}, {}, Type::Int64};
  for (int axis = 1; axis < 4; ++axis)
    if (kept[axis] != x.dims()[axis])
      axes.data.push_back(axis);
  axes.dims = {std::ssize(axes.data)};
  auto reduce = [&](const char *op, const Value &of) {
    return standardRules().at(op).apply(call.with({of, axes}))[0];
  };
  Value greatest = reduce("ReduceMax", x);
  Value below = combine(net, Kind::Min, subtract(net, x, greatest), scalar(0));
  Value total =
      reduce("ReduceSum", applyFunction(net, below, [](double y) { return std::exp(y); }));
  Value rest = applyFunction(net, combine(net, Kind::Max, total, scalar(1)), log);
  return {sum.view.of(combine(net, Kind::Add, greatest, rest).view.layer)};
}

Function swish(const Call &call) {
  return [alpha = call.number("alpha", 1)](double x) { return x * sigmoid(alpha * x); };
}

} // namespace

void addTableRules(Rules &rules) {
  static constexpr std::pair<const char *, double (*)(double)> kFunctions[] = {
      {"Acos", std::acos},
      {"Acosh", std::acosh},
      {"Asin", std::asin},
      {"Asinh", std::asinh},
      {"Atan", std::atan},
      {"Atanh", std::atanh},
      {"Cos", std::cos},
      {"Cosh", std::cosh},
      {"Erf", std::erf},
      {"Exp", std::exp},
      {"HardSwish", [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {"Mish", [](double x) { return x * std::tanh(softplus(x)); }},
      {"Reciprocal", [](double x) { return 1 / x; }},
      {"Sigmoid", sigmoid},
      {"Sin", std::sin},
      {"Sinh", std::sinh},
      {"Softplus", softplus},
      {"Softsign", [](double x) { return x / (1 + std::abs(x)); }},
      {"Sqrt", std::sqrt},
      {"Tanh", std::tanh}};
  for (const auto &entry : kFunctions)
    rules[entry.first] = table([&entry](const Call &) { return entry.second; }, "");
  rules["Log"] = {logarithm};
  rules["Tan"] = {tangent};
  rules["Swish"] = table(swish, "alpha");
  rules["Gelu"] = table(gelu, "approximate");
  rules["Elu"] = rules["Celu"] = table(exponentialUnit, "alpha");
  rules["Selu"] = table(exponentialUnit, "alpha gamma");
  rules["HardSigmoid"] = table(hardSigmoid, "alpha beta");
}

} // namespace waiops::importer::onnx
