// One session's memory and state on the CPU. Internal.
#pragma once

#include "runtime/cpu/Program.h"

namespace waiops::cpu {

/// The host reads and writes the ports' buffers in place. A decode runs in finish(), whose thread
/// would otherwise be idle.
class Executor final : public waiops::Executor {
public:
  Executor(const Program &program, const ExecutorOptions &options);

  Status prepare(Plan wanted) override;
  std::span<uint8_t> input(size_t index) override { return inputPort(passedInputs[index]); }
  std::span<const uint8_t> output(size_t index) override;

  Status start() override { return ok(); }
  Status finish() override;

  Status writeState(size_t index, std::span<const uint8_t> bytes) override;
  Status readState(size_t index, std::span<uint8_t> bytes) override;

  Result<Timings> profile(const ProfileOptions &profileOptions) override;

private:
  std::span<uint8_t> inputPort(size_t number);
  void poison();
  /// Puts the states beside the inputs, and runs the Import stage.
  void import();

  const Program &program;
  ExecutorOptions options;
  std::vector<size_t> passedInputs, stateInputs;
  Plan plan;
  Workspace space;
  std::vector<std::vector<uint8_t>> states;
};

} // namespace waiops::cpu
