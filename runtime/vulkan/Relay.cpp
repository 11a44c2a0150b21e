#include "runtime/vulkan/Relay.h"

namespace waiops::vulkan {

Status Relay::submitNext() {
  Running &next = running.emplace_back(device, queue, options);
  next.leg = schedule.next();
  next.doneAfter = schedule.dealtShare();
  WAIOPS_TRY(record(next.recording, next.leg));
  next.submitted = Clock::now();
  return next.recording.submission.submit();
}

Status Relay::start(bool everyLeg) {
  started = Clock::now();
  do
    WAIOPS_TRY(submitNext());
  while (everyLeg && !schedule.isOver());
  return ok();
}

Result<Seconds> Relay::finish(const Progress &progress) {
  while (true) {
    Running &oldest = running.front();
    // The device may have finished long before the caller came to wait.
    Clock::time_point waiting = Clock::now();
    WAIOPS_TRY(oldest.recording.submission.wait());
    Clock::time_point now = Clock::now();
    pace.learn(oldest.leg.slices, now - waiting, now - oldest.submitted);
    double done = oldest.doneAfter;
    running.pop_front();
    if (running.empty() && schedule.isOver())
      return Seconds(now - started);
    WAIOPS_TRY(progress.report(done));
    if (running.empty())
      WAIOPS_TRY(submitNext());
  }
}

} // namespace waiops::vulkan
