// Times one decode, on the device and from host to host. Internal.
#pragma once

#include "host/run/FrameArguments.h"
#include "host/run/Model.h"

namespace waiops::host {

struct Sides {
  int64_t height = 0, width = 0;

  bool operator==(const Sides &) const = default;
};

/// "HxW".
Result<Sides> parseSides(std::string_view text);

/// Inputs come from the files, or else are random over their range, always the same. The first is
/// repeated or cut to `sides`, and so are those that started with its sides; a video's chroma keeps
/// its proportion. A scalar that is not given takes its least value.
Result<Frame> benchmarkFrame(const Interface &interface, std::optional<Sides> sides,
                             const FrameArguments &arguments,
                             const std::function<void(const std::string &)> &warn);

struct BenchmarkResult {
  DeviceProfile device; ///< For the interpreter, or a single decode: the host's times.
  DecodeMemory memory;
  double endToEndUs = 0;
  std::string digest; ///< Of the first decode.
  bool handedOff = false;
};

/// Each of the phases (warming up, the device's time, and host to host) lasts `milliseconds`.
/// With 0 there is only the first decode, timed by the host.
Result<BenchmarkResult> benchmark(Model &model, const SessionOptions &options, Frame &frame,
                                  uint32_t milliseconds);

} // namespace waiops::host
