// Every call of the waiops C API that the codec makes. Internal to the example.
#pragma once

#include "examples/codec/coder/Network.h"

#include <waiops.h>

#include <memory>
#include <span>

namespace waiops::codec {

template <class T> using Handle = std::unique_ptr<T, void (*)(T *)>;

struct Device {
  /// "cpu", "vulkan", "vulkan:N", or "auto": a hardware GPU if one opens, and otherwise the CPU.
  /// The driver's pipelines are kept in `cacheFolder`, unless that is empty.
  static Result<Device> open(const std::string &name, const std::string &cacheFolder);

  Handle<waiops_device> handle;
  std::string description;
};

/// `passOver` is told "NAME: why" for each variant that the device offers to run, but gets wrong.
Result<std::unique_ptr<Network>> loadBundle(const Device &device, std::span<const uint8_t> bundle,
                                            void (*passOver)(const std::string &reason));

/// The SHA-256, in hex, of the graph that a bundle was compiled from.
Result<std::string> sourceHashOf(std::span<const uint8_t> bundle);

} // namespace waiops::codec
