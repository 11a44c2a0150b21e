// One variant on a Vulkan device: its pipelines and its resident weights. Internal.
#pragma once

#include "runtime/core/Routes.h"
#include "runtime/vulkan/Pace.h"
#include "runtime/vulkan/Recording.h"

namespace waiops::vulkan {

class Program final : public waiops::Program {
public:
  Program(Device &device, Pipelines &pipelines, const fb::BundleT &bundle,
          const fb::VariantT &variant);
  /// Runs the probe, and then the initialisers.
  Status load();

  uint64_t residentBytes() const override;
  Result<std::unique_ptr<waiops::Executor>> createExecutor(const ExecutorOptions &options) override;

  Status buildPipelines(const Plan &plan) const;
  const Pipeline &pipelineOf(const PlannedDispatch &planned) const {
    return *dispatchPipelines[planned.number];
  }
  const fb::DispatchT &dispatchOf(const PlannedDispatch &planned) const {
    return *variant.dispatches[planned.number];
  }

  /// Each of the variant's buffers: the resident one, or else the one in `others`.
  std::vector<Region> buffersWith(const BufferSet &others) const;
  void record(Submission &submission, const PlannedDispatch &planned,
              std::span<const Region> buffers) const;
  Status record(Recording &recording, const Slice &slice, std::span<const fb::Binding> bindings,
                std::span<const Region> buffers) const;
  /// A built pipeline for a kernel that is not the bundle's. `recording` holds it.
  Result<const Pipeline *> pipelineFor(Recording &recording, const fb::KernelT &kernel,
                                       size_t bindings) const;

  Device &device;
  Pipelines &pipelines;
  const fb::BundleT &bundle;
  const fb::VariantT &variant;
  mutable Pace pace; ///< All its sessions learn together.

private:
  Status probe();
  Status initialise();
  Status recordFilling(Submission &submission, std::span<const Region> buffers);

  std::vector<std::shared_ptr<Pipeline>> dispatchPipelines;
  BufferSet resident;
};

} // namespace waiops::vulkan
