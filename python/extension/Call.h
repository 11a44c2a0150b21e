// One call of a model, from its arguments as the caller wrote them to its results. Internal.
//
// A long decode evicts Python from the processor's caches, after which each line of it costs
// microseconds. So every call whose tensors can be used where they lie is handled here. Any other,
// and so any misuse, is left to waiops._arguments, which converts or explains.
#pragma once

#include "python/extension/Tensor.h"

#include <vector>

namespace waiops::python {

/// What the calls of one model have in common.
struct Signature {
  Signature(const Bundle &bundle, nb::object tensorType, nb::object device);

  /// As `waiops.Tensor(device)`.
  nb::object newTensor() const;

  std::vector<nb::str> inputs, scalars; ///< Their names.
  std::vector<waiops_type> outputs, states;

private:
  nb::object tensorType, device; ///< waiops.Tensor, and the model's waiops._devices.Device.
  const Device &handle;
  nb::str deviceField{"_device"};
};

/// As those of waiops.Model.decode().
struct Arguments {
  nb::tuple inputs;
  nb::handle scalars, resident, out;
  nb::dict named;
};

class Call {
public:
  static std::optional<Call> of(const Signature &signature, const Arguments &arguments);

  /// It needs no GIL.
  void run(waiops_session *session);
  nb::tuple results();

private:
  /// An array, or else a Tensor that `array.numpy` keeps.
  struct Operand {
    Array array;
    const Tensor *tensor = nullptr;
  };

  explicit Call(const Signature &signature) : signature(signature) {}

  // Each is false for what must be left to Python.
  bool addInput(nb::handle input);
  bool addScalar(nb::handle scalar);
  bool addOutput(nb::handle out);
  bool addByName(const nb::dict &named, nb::handle scalarsByName);
  bool addOutputs(nb::handle out, bool resident);

  void bindOutput(waiops_session *session, size_t index);

  const Signature &signature;
  std::vector<Operand> inputs, outputs; ///< No outputs, if they are to be `made`.
  std::vector<int64_t> scalars;
  std::vector<NewArray> made;
  int rank = 3; ///< 4 for a batch of one.
};

} // namespace waiops::python
