// The seam between the C API and a back end. Internal.
//
// Above it lie the refusals, the order of calls, conversion on the host, state, the choice of a
// variant and its known-answer test. A back end only runs a Plan, on the memory that it is given.
#pragma once

#include "runtime/core/Crew.h"
#include "runtime/core/DeviceMemory.h"
#include "runtime/core/Plan.h"
#include "runtime/core/Progress.h"
#include "runtime/core/Target.h"

#include <chrono>
#include <memory>

namespace waiops {

/// Best first, and numbered as in the C API.
enum class DeviceKind { DiscreteGpu, IntegratedGpu, OtherGpu, Software };

struct ExecutorOptions {
  bool poison = false;
  bool frugal = false;          ///< Holds no more memory than the current plan needs.
  bool callerWorkspace = false; ///< Works in what Executor::setWorkspace() gives it.
  std::optional<std::chrono::milliseconds> timeout; ///< For each submission.
};

struct ProfileOptions {
  std::chrono::milliseconds warmUp{300}, measure{300};
  Progress progress;
};

/// What the driver says of a compiled kernel; -1 where it says nothing.
struct KernelStatistics {
  int64_t registers = -1, spillBytes = -1, sharedBytes = -1, codeBytes = -1;
};

struct KernelProfile {
  std::string name;
  PlannedDispatch dispatch;
  double medianMicroseconds = 0;
  KernelStatistics statistics;
};

struct Timings {
  double medianMicroseconds = 0, p95Microseconds = 0;
  uint32_t submissions = 0, decodesPerSubmission = 0;
  std::vector<KernelProfile> kernels;
};

/// A caller's workspace starts at a multiple of this.
inline constexpr uint64_t kWorkspaceAlignment = 64;

/// The working memory of one session. Calls arrive in a valid order, one at a time.
class Executor : public Crew {
public:
  /// Waits for a decode that is still running.
  ~Executor() override = default;

  /// Makes ready for decodes of this plan.
  virtual Status prepare(Plan plan) = 0;
  /// What the plan needs of the host's memory, were the caller to supply it.
  virtual uint64_t workspaceBytes() const { return 0; }
  virtual void setWorkspace(uint8_t *) {}
  /// Where the host puts an input (state inputs counted) and finds an output, in the port's
  /// encoding.
  virtual std::span<uint8_t> input(size_t number) = 0;
  virtual std::span<const uint8_t> output(size_t index) = 0;

  /// The attached memory lasts until finish(). States are always attached.
  virtual Status start(const Attachments &attachments) = 0;
  /// A short decode reports no progress. After Code::Cancelled, nothing is left running.
  virtual Result<std::optional<StrayInput>> finish(const Progress &progress) = 0;

  /// In place of start() and finish().
  virtual Result<Timings> profile(const Attachments &attachments,
                                  const ProfileOptions &options) = 0;
};

/// One variant with its weights in place. Thread-safe. It must outlive its executors.
class Program {
public:
  virtual ~Program() = default;

  virtual uint64_t residentBytes() const = 0;
  virtual Result<std::unique_ptr<Executor>> createExecutor(const ExecutorOptions &options) = 0;
};

/// An open device. Thread-safe. It must outlive its programs.
class Backend {
public:
  virtual ~Backend() = default;

  /// The target to compile for.
  virtual const Target &target() const = 0;
  /// As missingFrom(): empty if the device can run code for `wanted`.
  virtual std::string lacks(const Target &wanted) const = 0;
  virtual int64_t computeUnits() const = 0;

  /// Code::NoDevice when the variant's probe fails. The bundle must outlive the program.
  virtual Result<std::unique_ptr<Program>> load(const fb::BundleT &bundle,
                                                const fb::VariantT &variant) = 0;
  /// `bytes` is a positive multiple of kBufferUnit.
  virtual Result<std::shared_ptr<DeviceMemory>> allocate(uint64_t bytes) = 0;
  /// Whether a Code::DeviceFailed may be put down to one variant, and the next be tried.
  virtual bool allowsFallback() = 0;
  /// Whether it has failed for good, and its memory is gone.
  virtual bool isLost() { return false; }
};

} // namespace waiops
