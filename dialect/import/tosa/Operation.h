// One operation, as the evaluation of TOSA sees it. Internal.
#pragma once

#include "dialect/import/tosa/Evaluate.h"

namespace waiops::importer::tosa {

using onnx::Dims;

struct Operation {
  const onnx::Node &node;
  std::vector<const Array *> in;
  Dims declared; ///< The first operand's shape in the file, where a dynamic size is negative.

  const Array &operator[](size_t operand) const { return *in.at(operand); }
  int64_t first(size_t operand) const { return in.at(operand)->data.at(0); }
  Dims list(const char *name) const { return node.attributes.at(name).value().integers(); }
  int64_t integer(const char *name) const { return list(name).at(0); }
  bool says(const char *name, const char *word) const {
    return node.attributes.at(name).text.find(word) != std::string::npos;
  }
  Interval resultRange() const { return *rangeOf(onnx::Type(integer("result_type"))); }
};

/// Results are wrapped to their type afterwards.
using Meanings = std::map<std::string, std::function<Array(const Operation &)>>;

void addElementwiseMeanings(Meanings &meanings);

Array generate(const Dims &dims, const std::function<int64_t(const Dims &index)> &element);
/// A dimension of 1 is broadcast.
int64_t elementAt(const Array &x, const Dims &index);
/// The low bits of `value`, as a number in the range of a type.
int64_t wrap(int64_t value, Interval range);
/// TOSA's apply_scale, held to 62 bits.
int64_t applyScale(int64_t value, int64_t multiplier, int64_t shift, bool twice = false);

} // namespace waiops::importer::tosa
