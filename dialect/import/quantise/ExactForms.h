// Layers as exact fractions of integer tensors: what ExactPath is made of. Internal.
#pragma once

#include "dialect/import/quantise/Scaled.h"

#include <boost/multiprecision/cpp_int.hpp>

namespace waiops::importer {

using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;
using Fraction = boost::multiprecision::number<boost::multiprecision::cpp_rational_backend,
                                               boost::multiprecision::et_off>;
using Fractions = std::vector<Fraction>;

/// The function x ↦ x · scale + offset.
struct Line {
  Fraction scale = 1, offset = 0;

  Fraction at(const Fraction &x) const { return x * scale + offset; }
  bool operator==(const Line &other) const {
    return scale == other.scale && offset == other.offset;
  }
};

/// One for each channel.
using Lines = std::vector<Line>;

/// `inner`, and then `outer`.
Lines composed(const Lines &outer, const Lines &inner);
/// Of a layer whose `scale`, `offset` and `divisor` are a line.
Lines linesOf(const Layer &layer);
/// Whether those, and its limits, are numbers that fractions can follow.
bool hasFractions(const Layer &layer);
/// The greatest fraction of which both are whole multiples.
Fraction commonUnit(const Fraction &a, const Fraction &b);

struct Form {
  int tensor;
  Lines lines;
};

/// Where a method gives nothing, the result would pass 64 bits, or an operand has no form.
class ExactForms {
public:
  ExactForms(const Network &network, std::vector<Shape> largest, const std::vector<Scaled> &values,
             GraphBuilder &graph)
      : network(network), largest(std::move(largest)), values(values), graph(graph),
        forms(network.layers.size()) {}

  /// Finds the form of a layer from those of its operands.
  void derive(int index);
  const std::optional<Form> &of(int index);

  /// With no offsets and positive scales, which are all the same if `uniform`.
  std::optional<Form> centred(const Form &x, bool uniform = false);
  std::optional<Form> sum(const Form &a, const Form &b);

  const Network &network;
  std::vector<Shape> largest;
  const std::vector<Scaled> &values;
  GraphBuilder &graph;

private:
  std::optional<Form> formOf(const Layer &layer);
  /// The same values as whole multiples of `units`, which divide the scales and the offsets.
  std::optional<Form> inUnits(const Form &x, const Fractions &units);
  std::optional<Form> constant(const Layer &layer);
  std::optional<Form> convolution(const Layer &conv, const Form &x);
  std::optional<Form> clip(const Layer &layer, const Form &x);
  std::optional<Form> leaky(const Layer &layer, const Form &x);
  std::optional<Form> product(const Form &a, const Form &b);
  std::optional<Form> extreme(const Layer &layer, const Form &a, const Form &b);
  std::optional<Form> move(const Layer &layer, const Form &x);

  std::vector<std::optional<Form>> forms;
};

/// A Round layer's result before its zeros are added.
std::optional<int> roundExactly(ExactForms &forms, const Layer &round);

} // namespace waiops::importer
