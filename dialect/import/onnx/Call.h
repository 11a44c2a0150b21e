// One node as the rule for its operator sees it, and the rules that others build on. Internal.
#pragma once

#include "dialect/import/onnx/Reader.h"
#include "dialect/import/onnx/View.h"

namespace waiops::importer::onnx {

/// A constant, an activation, or an optional operand that was left out.
struct Value {
  Value() = default;
  Value(Constant known) : constant(std::make_shared<Constant>(std::move(known))) {}
  Value(View view) : view(std::move(view)) {}

  bool present() const { return constant || view.layer >= 0; }
  Dims dims() const { return constant ? constant->dims : view.dims(); }
  int64_t rank() const { return std::ssize(dims()); }
  Type type() const { return constant ? constant->type : view.type; }

  std::shared_ptr<const Constant> constant;
  View view;
};

using Values = std::vector<Value>;

struct Call {
  const Node &node;
  int64_t opset;
  Assembler &net;
  Values in;

  bool has(size_t operand) const { return operand < in.size() && in[operand].present(); }
  const Value &at(size_t operand) const;
  const View &activation(size_t operand) const;
  /// An activation of real numbers, for an operator that integers would round or wrap in.
  const View &real(size_t operand) const;
  /// Pins the model's sides if the constant was computed from them.
  const Constant &constant(size_t operand) const;
  /// For a constant that is expected to follow the sides, or that is only being folded.
  const Constant &folded(size_t operand) const;

  bool hasAttribute(std::string_view name) const { return node.attributes.contains(name); }
  Constant attribute(std::string_view name) const;
  double number(std::string_view name, double absent) const;
  int64_t integer(std::string_view name, int64_t absent) const;
  Dims integers(std::string_view name, const Dims &absent = {}) const;
  std::string text(std::string_view name, const std::string &absent) const;
  /// What was an attribute in early opsets, and is an operand in later ones.
  Dims integers(std::string_view name, size_t operand) const;

  /// The same node, with other operands.
  Call with(Values operands) const { return {node, opset, net, std::move(operands)}; }
};

struct Rule {
  std::function<Values(const Call &)> apply;
  /// The attributes that it knows, between spaces. A node with any other is refused.
  std::string attributes;
};

void addFoldingRules(Rules &rules);
void addMoveRules(Rules &rules);
void addPointwiseRules(Rules &rules);
void addProductRules(Rules &rules);
void addReductionRules(Rules &rules);
void addResizeRules(Rules &rules);
void addTableRules(Rules &rules);
void addWindowRules(Rules &rules);
/// Last, as they are built on the others.
void addQuantisedRules(Rules &rules);

Value scalar(double value);
/// With broadcasting; each element follows the sides if either operand's does.
Constant foldBinary(const Constant &a, const Constant &b,
                    const std::function<double(double, double)> &function);
/// Add, Mul, Div, Min or Max of any two values, with broadcasting. For Binary, one of them is an
/// activation, and the caller completes the layer.
Value combine(Assembler &net, Kind kind, const Value &a, const Value &b);
Value negated(Assembler &net, const Value &x);
Value subtract(Assembler &net, const Value &a, const Value &b);
Value applyFunction(Assembler &net, const Value &x, const std::function<double(double)> &function);
/// These indices of one dimension. Along a side, that ties the model to its sides.
Value picked(Assembler &net, const Value &x, int64_t axis, const Dims &indices);
/// `layer` at the sides of `other`. The graph refuses a side that is neither 1 nor the other's.
int atSidesOf(Assembler &net, int layer, int other);
/// A constant as a layer of (C, H, W), where the model has it with these axes.
int constantLayer(Assembler &net, const Constant &constant, const std::string &axes);
/// Gives a list the rank at which it lies along `axis` of a tensor of `rank`.
Constant alongAxis(const Constant &list, int64_t axis, int64_t rank);

/// NCHW, or NCW for one spatial dimension.
View spatialOperand(const Call &call);
/// The strides, dilations and pads of a node whose kernel is `kernel`.
Window windowOf(const Call &call, const Dims &kernel);
/// Carries out `auto_pad` on the window, or where the pads depend on the sides, on the layer.
int padAutomatically(const Call &call, int layer, Window &window, double fill);
/// Each channel through the same whole weights; all ones if there are none.
int filterChannels(Assembler &net, int layer, const Window &window, std::vector<float> taps = {},
                   bool transposed = false);

} // namespace waiops::importer::onnx
