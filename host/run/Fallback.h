// Hands the decodes that a device cannot do to the CPU, with the sequence's state. Internal.
#pragma once

#include "host/run/Model.h"

#include <functional>

namespace waiops::host {

using ModelFactory = std::function<Result<std::unique_ptr<Model>>()>;

/// Each decode is tried on `device` first. One that fails there with Code::DeviceLimit goes to the
/// host, unless the session has a memory cap, which would stop it there too. With
/// SessionOptions::onDeviceFailure, so does one that fails with Code::DeviceFailed, and all after
/// it. `makeHost` is called when it is first needed.
std::unique_ptr<Model> withFallback(std::unique_ptr<Model> device, ModelFactory makeHost);

} // namespace waiops::host
