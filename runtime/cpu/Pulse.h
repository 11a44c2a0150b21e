// Reports a decode's progress from within its dispatches, and stops them. Internal.
#pragma once

#include "runtime/core/Plan.h"
#include "runtime/core/Progress.h"

#include <atomic>
#include <chrono>

namespace waiops::cpu {

class Pulse {
public:
  /// For one run of each of these dispatches.
  Pulse(const Progress &progress, std::span<const PlannedDispatch> dispatches);

  /// Reports, if it has been a while. Only for the thread that waits for the decode.
  void beat(const PlannedDispatch &running, uint32_t workgroup) {
    if (progress.hasListener() && ++beats >= stride)
      look(running, workgroup);
  }
  /// Notes that the dispatch is over.
  void pass(const PlannedDispatch &planned);
  /// A failure once the listener has cancelled.
  Status status() const { return answer; }

  /// For any thread.
  bool isCancelled() const { return cancelled.load(std::memory_order_relaxed); }

private:
  void look(const PlannedDispatch &running, uint32_t workgroup);

  Progress progress;
  uint32_t beats = 0, stride = 1; ///< Since the clock was last read, and until it is next.
  double total = 0, done = 0;
  std::chrono::nanoseconds due{}, seen{};
  Status answer = ok();
  std::atomic<bool> cancelled = false;
};

} // namespace waiops::cpu
