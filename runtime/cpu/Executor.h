// One session's memory on the CPU. Internal.
#pragma once

#include "runtime/cpu/Program.h"

namespace waiops::cpu {

/// The host reads and writes the ports' buffers in place. A decode runs in finish(), whose thread
/// would otherwise be idle.
class Executor final : public waiops::Executor {
public:
  Executor(const Program &program, const ExecutorOptions &options)
      : program(program), options(options), routes(program.variant) {}

  void share(uint32_t parts, const std::function<void(uint32_t)> &work) const override {
    program.share(parts, work);
  }

  Status prepare(Plan wanted) override;
  uint64_t workspaceBytes() const override { return space.bytesInOnePiece(plan); }
  void setWorkspace(uint8_t *first) override { space.placeInOnePiece(plan, first); }
  std::span<uint8_t> input(size_t number) override;
  std::span<const uint8_t> output(size_t index) override;

  Status start(const Attachments &attachments) override;
  Result<std::optional<StrayInput>> finish(const Progress &progress) override;
  Result<Timings> profile(const Attachments &attachments,
                          const ProfileOptions &profileOptions) override;

private:
  void poison();
  /// Lets the kernels use the attachments' memory wherever they can. See Routes::choose().
  void route(bool ownBuffersOnly);
  /// Converts the inputs that need it, and runs the Import stage.
  std::optional<StrayInput> import(Pulse &pulse, bool ownBuffersOnly);

  const Program &program;
  ExecutorOptions options;
  Routes routes;
  Plan plan;
  Workspace space;
  Attachments attached;
  /// For each buffer, what the host has put there. Kept, so that poison() allocates only once.
  std::vector<uint64_t> writtenBytes;
};

} // namespace waiops::cpu
