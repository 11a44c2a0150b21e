// Turns a network of real numbers into a graph of integers. Internal.
#pragma once

#include "dialect/import/quantise/ExactPath.h"

#include <map>

namespace waiops::importer {

/// The bits of a sum of products' two operands.
struct Width {
  int weights = 16, activations = 16;

  int limbs() const { return (weights > 8 ? 2 : 1) * (activations > 8 ? 2 : 1); }
  bool operator==(const Width &) const = default;
};

/// What the quantiser works from, other than the widths.
struct Subject {
  const Network &network;
  const Statistics &statistics;
  std::vector<Encoding> inputs;
  std::vector<Shape> largestInputs; ///< Empty if the graph is to declare no sides.
  std::vector<Role> roles = rolesOf(network);
};

struct QuantisedNetwork {
  GraphBuilder graph;
  std::vector<Scaled> layers;
  std::vector<Width> widths; ///< Those that each convolution came to have.
  std::vector<Encoding> outputs;
};

/// `widths` has an entry for each layer; only those of learned weights are read.
Result<QuantisedNetwork> quantise(const Subject &subject, const std::vector<Width> &widths);

/// One run of `quantise`.
class Quantiser {
public:
  Quantiser(const Subject &subject, const std::vector<Width> &widths);

  Result<QuantisedNetwork> run();

private:
  Result<Scaled> lower(int index);
  Scaled input(int index);
  void output(const Port &port);
  Result<Scaled> onIntegers(const Layer &layer);
  Scaled constant(const Layer &layer);
  Scaled convolution(int index);
  Scaled mean(const Layer &layer);
  Scaled move(const Layer &layer);
  Scaled concat(const Layer &layer);

  // In Elementwise.cpp.
  Scaled affine(const Layer &layer);
  Scaled leaky(const Layer &layer);
  Scaled sign(const Layer &layer);
  Scaled function(int index);
  Scaled round(int index);
  Scaled add(int index);
  Scaled multiply(const Layer &layer);
  Result<Scaled> divide(int index);
  Scaled extreme(const Layer &layer);

  bool calibrated() const { return !subject.statistics.empty(); }
  /// As calibration saw it; without calibration, all that the bounds allow.
  Spread spreadOf(int layer) const;
  double headroom() const { return calibrated() ? kWideHeadroom : 1; }
  /// With no clip, no offset and positive scales, in at most `bits`, and with one scale if
  /// `uniform`. It is rounded only if it is not so already, and only once.
  Scaled held(int layer, bool uniform = false, int bits = 16);
  /// As the operand of learned weights, which take up any sign and any zero.
  Scaled operand(int layer, int bits);
  /// In steps of 1.
  Scaled integers(int layer);

  const Subject &subject;
  const Network &network;
  const std::vector<Width> &asked;
  std::vector<int> uses;
  QuantisedNetwork result;
  GraphBuilder &graph = result.graph;
  std::vector<Scaled> &values = result.layers;
  Scaler scaler{graph};
  ExactPath exactPath;
  std::map<std::array<int, 3>, Scaled> heldValues, operands;
};

} // namespace waiops::importer
