// Builds a graph one operator at a time, and knows each tensor's bounds as it goes. Internal.
#pragma once

#include "dialect/ops/Declarations.h"
#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <memory>
#include <vector>

namespace waiops::importer {

using Integers = std::vector<int64_t>;

/// A field of an operator, by its name in SPEC §4.
struct FieldValue {
  FieldValue(std::string_view name, int64_t value) : name(name), values{value} {}
  FieldValue(std::string_view name, Integers values) : name(name), values(std::move(values)) {}
  FieldValue(std::string_view name, const char *word) : name(name), word(word) {}

  std::string_view name, word;
  Integers values;
};

/// Tensors are numbered from 0. After a failure, `add` gives stand-ins, and `status` the cause.
class GraphBuilder {
public:
  GraphBuilder();
  GraphBuilder(GraphBuilder &&) noexcept;
  GraphBuilder &operator=(GraphBuilder &&) noexcept;
  ~GraphBuilder();

  /// All inputs come before the first operator.
  int addInput(const InputDeclaration &input);
  int add(std::string_view op, const std::vector<int> &operands,
          const std::vector<FieldValue> &fields = {});
  /// Leaves out the operator if the bounds show that it would do nothing.
  int clamp(int tensor, Interval range);
  /// One value for each channel, or for them all, at the shape of `like`.
  int splat(const Integers &values, int like);
  /// Cuts `margins` (top, left, bottom, right) from a tensor of any sides.
  int trim(int tensor, const Integers &margins);
  /// These rows (axis 0) or columns of a tensor of fixed `shape`.
  int pick(int tensor, Shape shape, int axis, const Integers &indices);
  void addOutput(int tensor, const std::string &name);
  /// Keeps `name` free for an output.
  void reserveName(const std::string &name);

  int64_t channels(int tensor) const;
  Interval bound(int tensor, int64_t channel) const;
  Interval bound(int tensor) const;
  /// The greatest magnitude that the bound allows.
  double peak(int tensor) const;
  /// The first operand of the operator that gives it.
  int operandOf(int tensor) const;
  const std::string &nameOf(int tensor) const;
  /// For each tensor, whether an output depends on it.
  std::vector<bool> liveTensors() const;
  Status status() const;

  /// The packed file, without the operators that no output needs. `watched` are further outputs.
  std::string pack(const std::string &meta, const std::vector<int> &watched = {}) const;

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace waiops::importer
