#include "runtime/cpu/Pulse.h"

#include <algorithm>
#include <ctime>

namespace waiops::cpu {
namespace {

constexpr std::chrono::milliseconds kInterval{50};

/// It is read often, and this clock costs a tenth of what steady_clock does.
std::chrono::nanoseconds coarseNow() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

/// Roughly in proportion to its time.
double weightOf(const PlannedDispatch &planned) {
  constexpr double kMultiplyAddsPerByte = 32;
  return 1 + double(planned.bytesMoved) + double(planned.multiplyAdds) / kMultiplyAddsPerByte;
}

} // namespace

Pulse::Pulse(const Progress &progress, std::span<const PlannedDispatch> dispatches)
    : progress(progress) {
  if (!progress.hasListener())
    return;
  due = coarseNow() + kInterval;
  for (const PlannedDispatch &planned : dispatches)
    total += weightOf(planned);
}

void Pulse::look(const PlannedDispatch &running, uint32_t workgroup) {
  // A dispatch's workgroups are alike, so while the clock has not ticked, twice as many may pass.
  std::chrono::nanoseconds now = coarseNow();
  stride = now == seen ? 2 * stride : 1;
  beats = 0;
  seen = now;
  if (now < due)
    return;
  double reached = done + weightOf(running) * workgroup / running.workgroups;
  answer = progress.report(std::min(reached / total, 1.0));
  cancelled.store(!answer, std::memory_order_relaxed);
  due = coarseNow() + kInterval;
}

void Pulse::pass(const PlannedDispatch &planned) {
  done += weightOf(planned);
  stride = 1;
}

} // namespace waiops::cpu
