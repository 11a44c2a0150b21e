#include "runtime/cpu/CpuBackend.h"

#include "runtime/core/HostLimits.h"
#include "runtime/core/Text.h"
#include "runtime/cpu/Processor.h"
#include "runtime/cpu/Program.h"

namespace waiops::cpu {
namespace {

constexpr uint64_t kMostThreads = 1024;

class CpuBackend final : public Backend {
public:
  CpuBackend(Target offered, uint32_t threads, MemoryLimits limits)
      : offered(std::move(offered)), pool(threads), limits(limits) {}

  const Target &target() const override { return offered; }
  std::string lacks(const Target &wanted) const override { return missingFrom(offered, wanted); }
  int64_t computeUnits() const override { return pool.threads(); }

  Result<std::unique_ptr<waiops::Program>> load(const fb::BundleT &bundle,
                                                const fb::VariantT &variant) override {
    auto program = std::make_unique<Program>(pool, limits, bundle, variant);
    WAIOPS_TRY(program->load());
    return std::unique_ptr<waiops::Program>(std::move(program));
  }

  Result<std::shared_ptr<DeviceMemory>> allocate(uint64_t bytes) override {
    WAIOPS_TRY(limits.checkBuffer(bytes));
    WAIOPS_ASSIGN(Pages pages, Pages::allocate(bytes));
    return std::shared_ptr<DeviceMemory>(std::make_shared<TensorMemory>(std::move(pages)));
  }

  bool allowsFallback() override { return true; }

private:
  Target offered;
  ThreadPool pool;
  MemoryLimits limits;
};

} // namespace

Result<std::shared_ptr<Backend>> openBackend(const DeviceOptions &options) {
  WAIOPS_ASSIGN(const Processor *processor, hostProcessor());
  Target target = options.restriction.value_or(processor->target);
  if (std::string missing = missingFrom(processor->target, target); !missing.empty())
    return Failure{Code::NoDevice, joinText("'", processor->name, "' cannot run target '",
                                            target.name, "', which needs ", missing)};
  uint64_t threads = options.threads == 0 ? usableCores() : options.threads;
  MemoryLimits limits{options.maxBufferBytes == 0 ? processor->memoryBytes : options.maxBufferBytes,
                      processor->memoryBytes};
  return std::shared_ptr<Backend>(std::make_shared<CpuBackend>(
      std::move(target), uint32_t(std::min(threads, kMostThreads)), limits));
}

} // namespace waiops::cpu
