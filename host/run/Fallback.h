// Hands the decodes that a device cannot hold to the CPU, with the sequence's state. Internal.
#pragma once

#include "host/run/Model.h"

#include <functional>

namespace waiops::host {

using ModelFactory = std::function<Result<std::unique_ptr<Model>>()>;

/// Each decode is tried on `device` first. `makeHost` is called when one first fails there with
/// Code::DeviceLimit, unless the session has a memory cap, which the host would not keep.
std::unique_ptr<Model> withFallback(std::unique_ptr<Model> device, ModelFactory makeHost);

} // namespace waiops::host
