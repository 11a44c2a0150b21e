// One session on a Vulkan device: its buffers and its recorded decodes. Internal.
#pragma once

#include "runtime/vulkan/ConversionKernel.h"
#include "runtime/vulkan/Program.h"
#include "runtime/vulkan/Relay.h"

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
  Status allocate(const Plan &wanted);
  /// Sends to their attachments the ports that need no copy. See Routes::choose().
  void route(const Attachments &attachments, bool ownBuffersOnly);

  /// These take the routes as route() left them.
  std::vector<PlannedDispatch> dispatchesUntil(fb::Stage last) const;
  Status record(Recording &recording, const Attachments &attachments, const Leg &leg);
  std::unique_ptr<Relay> relayOf(const Attachments &attachments,
                                 std::vector<PlannedDispatch> dispatches, Schedule::Ends ends);

  Status startBrief(const Attachments &attachments);
  Status startLong(const Attachments &attachments);
  Status wait(const Progress &progress);

  void recordPoison(Submission &submission);
  Status recordOpening(Submission &submission);
  /// A port that needs a conversion is moved whole, with its first byte.
  Status recordInputs(Recording &recording, const std::vector<Attachment> &inputs, Haul haul);
  Status recordOutputs(Recording &recording, const std::vector<Attachment> &outputs,
                       const Leg &leg);
  Status recordConversion(Recording &recording, Result<ConversionKernel> conversion,
                          const Region &from, const Region &to);

  const Program &program;
  ExecutorOptions options;
  Queue &queue;
  Routes routes;
  std::optional<Plan> plan;
  BufferSet working, uploads, readbacks;
  BufferSet strays, straysRead; ///< A word for each input; empty until one needs a check.
  std::vector<Region> buffers;  ///< Numbered as by `routes`.
  bool checksInputs = false;    ///< Of the latest attachments.
  bool isBrief = false;         ///< Whether the plan is known to fit one submission.
  /// Brief decodes, the latest first. States and tensors go back and forth between a few.
  std::list<Recording> recordings;
  std::unique_ptr<Relay> relay; ///< While a long decode runs.
};

} // namespace waiops::vulkan
