#include "test/fuzz/DryBackend.h"

#include "test/fuzz/Harness.h"

namespace waiops::fuzz {
namespace {

constexpr uint64_t kMostBufferBytes = 1 << 18;
constexpr int64_t kComputeUnits = 4;

Status checkFits(uint64_t bytes) {
  if (bytes > kMostBufferBytes)
    return Failure{Code::DeviceLimit, "the buffer is too large"};
  return ok();
}

class DryMemory final : public DeviceMemory {
public:
  explicit DryMemory(uint64_t bytes) : DeviceMemory(bytes), contents(bytes) {}

  Status write(std::span<const uint8_t> from) override {
    std::ranges::copy(from, contents.begin());
    return ok();
  }
  Status read(std::span<uint8_t> to) const override {
    std::copy_n(contents.begin(), to.size(), to.begin());
    return ok();
  }

private:
  Bytes contents;
};

class DryExecutor final : public Executor {
public:
  Status prepare(Plan plan) override {
    for (uint64_t bytes : plan.bufferBytes)
      WAIOPS_TRY(checkFits(bytes));
    inputs = std::vector<Bytes>(plan.inputBytes.begin(), plan.inputBytes.end());
    outputs = std::vector<Bytes>(plan.outputBytes.begin(), plan.outputBytes.end());
    return ok();
  }
  std::span<uint8_t> input(size_t number) override { return inputs[number]; }
  std::span<const uint8_t> output(size_t index) override { return outputs[index]; }

  Status start(const Attachments &) override { return ok(); }
  Result<std::optional<StrayInput>> finish(const Progress &) override {
    return std::optional<StrayInput>();
  }
  Result<Timings> profile(const Attachments &, const ProfileOptions &) override {
    return Timings();
  }

private:
  std::vector<Bytes> inputs, outputs;
};

class DryProgram final : public Program {
public:
  uint64_t residentBytes() const override { return 0; }
  Result<std::unique_ptr<Executor>> createExecutor(const ExecutorOptions &) override {
    return {std::make_unique<DryExecutor>()};
  }
};

class DryBackend final : public Backend {
public:
  const Target &target() const override { return namedTargets().front(); }
  std::string lacks(const Target &) const override { return ""; }
  int64_t computeUnits() const override { return kComputeUnits; }
  bool allowsFallback() override { return true; }

  Result<std::unique_ptr<Program>> load(const fb::BundleT &bundle,
                                        const fb::VariantT &variant) override {
    WAIOPS_TRY(planInitialisers(bundle, variant, kComputeUnits));
    return {std::make_unique<DryProgram>()};
  }
  Result<std::shared_ptr<DeviceMemory>> allocate(uint64_t bytes) override {
    WAIOPS_TRY(checkFits(bytes));
    return {std::make_shared<DryMemory>(bytes)};
  }
};

} // namespace

std::shared_ptr<Backend> openDryBackend() { return std::make_shared<DryBackend>(); }

} // namespace waiops::fuzz
