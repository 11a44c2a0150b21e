#include "dialect/import/onnx/Call.h"

namespace waiops::importer::onnx {

const Value &Call::at(size_t operand) const {
  require(has(operand), "operand ", operand, " is missing");
  return in[operand];
}

const View &Call::activation(size_t operand) const {
  requireShape(!at(operand).constant, "operand ", operand, " is a constant, which it cannot fold");
  return in[operand].view;
}

const View &Call::real(size_t operand) const {
  requireShape(isReal(at(operand).type()), "operand ", operand, " must hold real numbers");
  return activation(operand);
}

const Constant &Call::folded(size_t operand) const {
  require(at(operand).constant != nullptr, "operand ", operand, " must be a constant");
  return *in[operand].constant;
}

const Constant &Call::constant(size_t operand) const {
  if (folded(operand).isSized())
    net.pin();
  return folded(operand);
}

Constant Call::attribute(std::string_view name) const {
  auto found = node.attributes.find(name);
  require(found != node.attributes.end() && found->second.value, "the attribute ", name,
          " is missing, or not a number");
  return found->second.value();
}

double Call::number(std::string_view name, double absent) const {
  return hasAttribute(name) ? attribute(name).scalar() : absent;
}

int64_t Call::integer(std::string_view name, int64_t absent) const {
  Dims values = integers(name, Dims{absent});
  require(values.size() == 1, "the attribute ", name, " must be one integer");
  return values[0];
}

Dims Call::integers(std::string_view name, const Dims &absent) const {
  return hasAttribute(name) ? attribute(name).integers() : absent;
}

Dims Call::integers(std::string_view name, size_t operand) const {
  return has(operand) ? constant(operand).integers() : integers(name);
}

std::string Call::text(std::string_view name, const std::string &absent) const {
  return hasAttribute(name) ? node.attributes.find(name)->second.text : absent;
}

} // namespace waiops::importer::onnx
