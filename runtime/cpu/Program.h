// A variant's machine code, mapped, with its weights packed. Internal.
#pragma once

#include "runtime/core/Backend.h"
#include "runtime/core/Routes.h"
#include "runtime/cpu/Memory.h"
#include "runtime/cpu/Pulse.h"
#include "runtime/cpu/ThreadPool.h"

namespace waiops::cpu {

struct MemoryLimits {
  uint64_t bufferBytes, totalBytes;

  Status checkBuffer(uint64_t bytes) const;
};

/// The memory of one plan.
struct Workspace {
  std::vector<Pages> owned; ///< For each of the variant's buffers; empty if it is not the plan's.
  std::vector<uint8_t *> buffers; ///< Every buffer that the plan's dispatches bind.
  Pages ownedScratch;
  uint8_t *scratch = nullptr; ///< `seatBytes` for each of `seats` threads.
  uint64_t seatBytes = 0, seats = 0;

  /// For memory that is the caller's, in place of the pages above.
  uint64_t bytesInOnePiece(const Plan &plan) const;
  void placeInOnePiece(const Plan &plan, uint8_t *first);
};

class Program final : public waiops::Program {
public:
  Program(ThreadPool &pool, MemoryLimits limits, const fb::BundleT &bundle,
          const fb::VariantT &variant)
      : bundle(bundle), variant(variant), pool(pool), limits(limits) {}

  Status load();

  uint64_t residentBytes() const override { return resident; }
  Result<std::unique_ptr<waiops::Executor>> createExecutor(const ExecutorOptions &options) override;

  /// Checks the limits and sizes the scratch memory, but gives the plan no pages.
  Status measure(Workspace &space, const Plan &plan) const;
  /// As measure(), with pages. Keeps those that are large enough, or with `frugal` just so.
  Status fit(Workspace &space, const Plan &plan, bool frugal) const;
  /// Once the pulse is cancelled, workgroups are left undone.
  void run(const PlannedDispatch &planned, const Workspace &space, Pulse &pulse,
           const Routes *routes = nullptr) const;

  void share(uint32_t parts, const std::function<void(uint32_t)> &work) const {
    pool.run(parts, parts, [&](uint32_t part, uint32_t) { work(part); });
  }

  const fb::DispatchT &dispatchOf(const PlannedDispatch &planned) const {
    return *variant.dispatches[planned.number];
  }

  const fb::BundleT &bundle;
  const fb::VariantT &variant;

private:
  ThreadPool &pool;
  MemoryLimits limits;
  Pages code;
  Workspace shared; ///< What belongs to the model.
  uint64_t resident = 0;
};

} // namespace waiops::cpu
