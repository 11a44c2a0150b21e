// A tensor that stays on a device. Internal.
#pragma once

#include "python/extension/Arrays.h"

namespace waiops::python {

class Tensor {
public:
  explicit Tensor(const Device &device) : handle(waiops_tensor_create, device.get()) {}

  waiops_tensor *get() const { return handle.get(); }

  waiops_tensor_info describe() const {
    waiops_tensor_info info = WAIOPS_INIT(waiops_tensor_info);
    check(waiops_tensor_describe(get(), &info));
    return info;
  }

  /// These two are called with the GIL, and give it up.
  void write(nb::handle given) {
    Array array = Array::require(given);
    nb::gil_scoped_release released;
    check(waiops_tensor_write(get(), &array.shape, &array.buffer));
  }

  nb::object read() const {
    waiops_tensor_info info = describe();
    NewArray array(info.shape, narrowestType(info.lo, info.hi));
    {
      nb::gil_scoped_release released;
      waiops_buffer buffer = array.buffer();
      check(waiops_tensor_read(get(), &buffer));
    }
    return array.release();
  }

private:
  DeviceHandle<waiops_tensor, waiops_tensor_release> handle;
};

} // namespace waiops::python
