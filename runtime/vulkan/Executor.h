// One session on a Vulkan device: its buffers, its state and its recorded decode. Internal.
#pragma once

#include "runtime/vulkan/Program.h"

namespace waiops::vulkan {

class Executor final : public waiops::Executor {
public:
  Executor(const Program &program, const ExecutorOptions &options);

  Status prepare(Plan plan) override;
  std::span<uint8_t> input(size_t index) override { return uploads[index].mapped(); }
  std::span<const uint8_t> output(size_t index) override { return readbacks[index].mapped(); }
  Status start() override;
  Status finish() override;
  Status writeState(size_t index, std::span<const uint8_t> bytes) override;
  Status readState(size_t index, std::span<uint8_t> bytes) override;
  Result<Timings> profile(const ProfileOptions &profileOptions) override;

private:
  /// A decode reads the state from one side and writes it to the other, and the two change places
  /// only when it has succeeded. A graph with no state stays on the first.
  struct Side {
    Side(Device &device, Queue &queue, const ExecutorOptions &options)
        : decode(device, queue, options.timeout) {}

    Submission decode; ///< The one that reads this side.
    bool recorded = false;
  };

  Status allocate(const Plan &wanted);
  Status recordDecode(Submission &submission);
  void recordInputs(Submission &submission);
  void forgetRecordings() { sides[0].recorded = sides[1].recorded = false; }

  const Program &program;
  ExecutorOptions options;
  Queue &queue;
  std::vector<size_t> passedInputs, stateInputs;
  std::optional<Plan> plan;
  BufferSet working, uploads, readbacks;
  std::vector<Region> buffers;
  std::array<std::vector<BufferSet>, 2> states; ///< By side; each set has one buffer.
  std::array<Side, 2> sides;
  size_t side = 0;
};

} // namespace waiops::vulkan
