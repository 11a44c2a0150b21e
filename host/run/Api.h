// The C API's handles and statuses, in C++ terms. Internal.
#pragma once

#include "runtime/core/Status.h"
#include "runtime/include/waiops.h"

#include <memory>

namespace waiops::host {

inline Status checked(waiops_status status) {
  if (status == WAIOPS_OK)
    return ok();
  return Failure{static_cast<Code>(status), waiops_error_message(), waiops_error_site()};
}

/// Calls `create`, whose last parameter receives a handle, and owns that handle.
template <class T, class... Arguments>
Result<std::shared_ptr<T>> own(void (*release)(T *), auto create, Arguments... arguments) {
  T *handle = nullptr;
  WAIOPS_TRY(checked(create(arguments..., &handle)));
  return std::shared_ptr<T>(handle, release);
}

} // namespace waiops::host
