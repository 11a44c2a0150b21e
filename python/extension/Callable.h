// The base of waiops.Model and waiops.Sequence, whose calls then run no line of Python. Internal.
#pragma once

#include "python/extension/Handle.h"

namespace waiops::python {

/// Calls and decode() go to an instance's `_native`, which is a SessionPool, a Session or None.
/// What that does not take goes to the instance's method `_decode_converting`.
nb::object makeCallableType();

} // namespace waiops::python
