// Owning the C API's handles, and turning its statuses into exceptions. Internal.
#pragma once

#include <nanobind/nanobind.h>
#include <waiops.h>

#include <memory>
#include <string>

namespace waiops::python {

namespace nb = nanobind;

/// A driver's names, and so the messages that quote them, need not be UTF-8.
inline nb::str toStr(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

/// Reaches Python as a waiops.Error. It may be thrown without the GIL.
struct Failure {
  waiops_status status;
  std::string message, site;
};

/// Makes it the thread's Python exception.
inline void setError(const Failure &failure) noexcept {
  if (failure.status == WAIOPS_CANCELLED && PyErr_Occurred())
    return; // A signal's handler has raised one.
  try {
    nb::object error = nb::module_::import_("waiops._errors")
                           .attr("error")(waiops_status_name(failure.status),
                                          toStr(failure.message), toStr(failure.site));
    PyErr_SetObject(error.type().ptr(), error.ptr());
  } catch (nb::python_error &error) {
    error.restore();
  }
}

inline void check(waiops_status status) {
  if (status != WAIOPS_OK)
    throw Failure{status, waiops_error_message(), waiops_error_site()};
}

/// How many fork()s lie between the process that imported the module and this one.
inline unsigned forkDepth = 0;

/// A forked child has a device's memory but none of its threads, so there a handle of the parent's
/// is neither used nor released.
template <class T, void (*Release)(T *)> class DeviceHandle {
public:
  template <class Make, class... Arguments>
  explicit DeviceHandle(Make make, Arguments... arguments) {
    check(make(arguments..., &handle));
  }
  DeviceHandle(const DeviceHandle &) = delete;
  DeviceHandle &operator=(const DeviceHandle &) = delete;
  ~DeviceHandle() {
    if (depth == forkDepth)
      Release(handle);
  }

  T *get() const {
    if (depth != forkDepth)
      throw Failure{WAIOPS_USAGE, "this belongs to the process from which this one was forked"};
    return handle;
  }

private:
  T *handle = nullptr;
  unsigned depth = forkDepth;
};

using Context = DeviceHandle<waiops_context, waiops_context_release>;
using Device = DeviceHandle<waiops_device, waiops_device_release>;
using Model = DeviceHandle<waiops_model, waiops_model_release>;

struct Bundle {
  std::shared_ptr<waiops_bundle> handle;
  waiops_bundle_info info = WAIOPS_INIT(waiops_bundle_info);
};

} // namespace waiops::python
