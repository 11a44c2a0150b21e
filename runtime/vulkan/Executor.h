// One session on a Vulkan device: its buffers and its recorded decodes. Internal.
#pragma once

#include "runtime/vulkan/ConversionKernel.h"
#include "runtime/vulkan/Program.h"

#include <list>

namespace waiops::vulkan {

class Executor final : public waiops::Executor {
public:
  Executor(const Program &program, const ExecutorOptions &options);

  Status prepare(Plan plan) override;
  std::span<uint8_t> input(size_t number) override { return uploads[number].mapped(); }
  std::span<const uint8_t> output(size_t index) override { return readbacks[index].mapped(); }
  Status start(const Attachments &attachments) override;
  Result<std::optional<StrayInput>> finish(const Progress &progress) override;
  Result<Timings> profile(const Attachments &attachments,
                          const ProfileOptions &profileOptions) override;

private:
  /// A decode for one choice of attachments. States and tensors go back and forth between a few.
  struct Recording {
    Recording(Device &device, Queue &queue, const ExecutorOptions &options)
        : submission(device, queue, options.timeout) {}

    std::optional<Attachments> attachments; ///< Empty unless it is ready to submit.
    bool checksInputs = false;
    std::vector<std::shared_ptr<Pipeline>> conversions;
    Submission submission;
  };

  Status allocate(const Plan &wanted);
  /// Sends to their attachments the ports that need no copy.
  void route(const Attachments &attachments);
  bool isRedirected(size_t port) const { return buffers[routes.bufferFor(port)].bytes != 0; }

  /// With `importOnly`, it stops before the Compute stage.
  Status record(Recording &recording, const Attachments &attachments, bool importOnly);
  void recordPoison(Submission &submission);
  Status recordInputs(Recording &recording, const std::vector<Attachment> &inputs);
  Status recordOutputs(Recording &recording, const std::vector<Attachment> &outputs);
  Status recordConversion(Recording &recording, Result<ConversionKernel> conversion,
                          const Region &from, const Region &to);

  const Program &program;
  ExecutorOptions options;
  Queue &queue;
  Routes routes;
  std::optional<Plan> plan;
  BufferSet working, uploads, readbacks;
  BufferSet strays, straysRead;    ///< A word for each input; empty until one needs a check.
  std::vector<Region> buffers;     ///< Numbered as by `routes`.
  std::list<Recording> recordings; ///< The latest first.
};

} // namespace waiops::vulkan
