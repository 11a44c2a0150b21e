// Runs long work as a series of short submissions. Internal.
#pragma once

#include "runtime/vulkan/Pace.h"
#include "runtime/vulkan/Recording.h"

#include <list>

namespace waiops::vulkan {

/// It waits for what it has submitted before it goes.
class Relay {
public:
  using Record = std::function<Status(Recording &, const Leg &)>;

  Relay(Device &device, Queue &queue, const ExecutorOptions &options, Pace &pace, Schedule schedule,
        Record record)
      : device(device), queue(queue), options(options), pace(pace), schedule(std::move(schedule)),
        record(std::move(record)) {}

  /// Submits the first leg. With `everyLeg` it submits them all, which gives up learning from
  /// each before the next, and stopping early.
  Status start(bool everyLeg);
  /// Runs the rest, and gives the time since start().
  Result<Seconds> finish(const Progress &progress);

private:
  using Clock = std::chrono::steady_clock;

  struct Running {
    Running(Device &device, Queue &queue, const ExecutorOptions &options)
        : recording(device, queue, options) {}

    Leg leg;
    double doneAfter = 0;
    Clock::time_point submitted;
    Recording recording;
  };

  Status submitNext();

  Device &device;
  Queue &queue;
  const ExecutorOptions &options;
  Pace &pace;
  Schedule schedule;
  Record record;
  Clock::time_point started;
  std::list<Running> running; ///< The oldest first.
};

} // namespace waiops::vulkan
