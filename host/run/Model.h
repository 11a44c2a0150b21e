// A graph that is ready to run somewhere, and a sequence of its decodes. Internal.
#pragma once

#include "host/run/Interface.h"

#include <functional>
#include <memory>

namespace waiops::host {

/// One decode's arguments and results.
struct Frame {
  std::vector<Array> inputs;
  std::vector<int64_t> scalars;
  std::vector<Array> outputs; ///< Their memory is used again where their shapes stay the same.

  /// SPEC §6's digest of the outputs.
  std::string digest() const;
};

struct KernelTime {
  std::string name;
  double medianUs = 0;
  uint64_t workgroups = 0, multiplyAdds = 0, bytesMoved = 0;
  int64_t registers = -1, spillBytes = -1, sharedBytes = -1, codeBytes = -1; ///< -1 if unknown.
};

/// A decode as the device sees it: from resident inputs to resident outputs.
struct DeviceProfile {
  double medianUs = 0, p95Us = 0;
  std::vector<KernelTime> kernels;
};

/// As waiops_memory_info.
struct DecodeMemory {
  uint64_t peakBytes = 0, deviceBytes = 0, bands = 1;
};

struct SessionOptions {
  uint64_t memoryCap = 0;    ///< In bytes; 0 for none.
  bool poison = false;       ///< Fills outputs and working memory with junk before each decode.
  bool durableState = false; ///< state() works even after the device is lost.
  /// If set, a session that has the CPU to fall back on does so when its device fails, and calls
  /// this.
  std::function<void(const Failure &)> onDeviceFailure;
};

class Session {
public:
  virtual ~Session() = default;

  /// Starts a decode. The frame must stay where it is until `wait`, or until the session goes.
  virtual Status submit(Frame &frame) = 0;
  /// Only success fills the frame's outputs and advances the state.
  virtual Status wait() = 0;
  Status decode(Frame &frame);

  /// One tensor for each state input; none before the first successful decode.
  virtual Result<std::vector<Tensor>> state() = 0;
  virtual Status setState(std::vector<Tensor> state) = 0;

  /// Nothing where the device is the host, and has no clock of its own.
  virtual Result<std::optional<DeviceProfile>> profile(Frame &, uint32_t /*milliseconds*/) {
    return {std::nullopt};
  }
  /// Of the latest decode. The interpreter does not measure it.
  virtual Result<DecodeMemory> memory() const { return DecodeMemory{}; }
  /// How many decodes the device could not do, and went to the CPU.
  virtual int64_t handOffs() const { return 0; }
};

/// It must outlive its sessions.
class Model {
public:
  Model(Interface interface, std::string device, std::string variant)
      : interface(std::move(interface)), device(std::move(device)), variant(std::move(variant)) {}
  virtual ~Model() = default;

  virtual Result<std::unique_ptr<Session>> createSession(const SessionOptions &options) = 0;

  const Interface interface;
  const std::string device;
  const std::string variant; ///< Of the bundle; empty for the interpreter.
  /// Why a better device or variant was not taken, one reason each.
  std::vector<std::string> passedOver;
};

} // namespace waiops::host
