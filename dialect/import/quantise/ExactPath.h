// Follows a quantised model in exact arithmetic, from each of its rounding steps to the next.
// Internal.
//
// A scale is a fraction, and so is all that sums, products, clips and moves make of it. Such layers
// are kept as an integer tensor and a line for each channel (ExactForms.cpp). A rounding step then
// works back from its operand, through whatever it commutes with, to such a form
// (ExactRounding.cpp).
#pragma once

#include "dialect/import/quantise/Scaled.h"

namespace waiops::importer {

class ExactForms;

class ExactPath {
public:
  /// `largest` has each layer's shape at the declared sides, or is empty. `values` is the caller's
  /// list of the layers that are done.
  ExactPath(const Network &network, std::vector<Shape> largest, const std::vector<Scaled> &values,
            GraphBuilder &graph);
  ~ExactPath();

  /// To be called for each layer in turn. Without a result, the caller lowers the layer itself, and
  /// later layers may be exact all the same.
  std::optional<Scaled> lower(int index);

private:
  std::unique_ptr<ExactForms> forms;
};

} // namespace waiops::importer
