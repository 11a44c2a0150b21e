// What TOSA's rules are built from. Most are an ONNX rule on whole numbers; those that round, or
// look at bits, give their own operators. Internal.
#pragma once

#include "dialect/import/emit/GraphBuilder.h"
#include "dialect/import/onnx/Call.h"

namespace waiops::importer::tosa {

using namespace onnx;
using Tensors = std::vector<int>;
using Apply = std::function<Value(const Call &)>;

/// `apply` sees the activations as real numbers, and its result is wrapped to the result's type.
void addRule(Rules &rules, const std::string &name, const Apply &apply,
             const std::string &attributes = "");
void addElementwiseRules(Rules &rules);
void addTensorRules(Rules &rules);

Constant listOf(const Dims &values);
/// Of the type that an attribute names: `result_type`, or `operand_type` for the first operand.
Interval typeRange(const Call &call, const char *attribute = "result_type");

/// Applies an ONNX operator.
Value like(const Call &call, const char *op, Values operands,
           const std::map<std::string, Dims> &attributes = {});
/// The same operands through an ONNX operator. `from` and `to` name an attribute in each.
Apply same(const char *op, const char *from = nullptr, const char *to = nullptr);

/// `approximate` is what the check compares with; `exact` is what the graph does.
Value exactly(const Call &call, const Value &x, Layer approximate, const Layer::Exact &exact);
Value exactly(const Call &call, const Value &a, const Value &b,
              const std::function<double(double, double)> &approximate, const Layer::Exact &exact);

/// An operand less the zero point that another holds.
Value centred(const Call &call, size_t operand, size_t zero);
Value times(const Call &call, const Value &a, const Value &b);
/// The low bits of `x`, as a number in `range`. It costs nothing if the bounds are within that.
Value wrapped(const Call &call, const Value &x, Interval range);
/// Held to the result's type.
Value saturated(const Call &call, const Value &x);

} // namespace waiops::importer::tosa
