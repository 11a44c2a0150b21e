// A session of the C API, on which Python's threads may take turns. Internal.
#pragma once

#include "python/extension/Tensor.h"

#include <mutex>
#include <vector>

namespace waiops::python {

/// Every method is called with the GIL, and gives it up once: taking it back can cost a whole
/// switching interval when other threads are busy.
class Session {
public:
  Session(const Model &model, const Bundle &bundle, uint64_t memoryCap);

  /// Each input, and each of `out` unless that is None, is an array or a Tensor. Gives `out`,
  /// filled, or else new arrays.
  nb::tuple decode(const nb::list &inputs, const std::vector<int64_t> &scalars, nb::handle out);
  void resetState();
  std::optional<NumpyArray> readState(size_t index);
  void writeState(size_t index, const Readable &array);
  /// False while the state stands at its `init`.
  bool getState(size_t index, Tensor &tensor);
  void setState(size_t index, const Tensor &tensor);
  nb::bytes saveState();
  void restoreState(const nb::bytes &saved);

private:
  template <class Work> void withoutGil(Work work);

  DeviceHandle<waiops_session, waiops_session_release> handle;
  std::vector<waiops_type> outputTypes, stateTypes;
  std::mutex turn;
};

} // namespace waiops::python
