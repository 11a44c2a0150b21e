// Threads that share out the workgroups of dispatches. Internal.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace waiops::cpu {

/// Thread-safe. A caller works on its own job, and idle threads join it, so no job waits for
/// another.
class ThreadPool {
public:
  /// `seat` is below the job's `seats`, and no two threads of a job have the same. The caller has
  /// 0.
  using Work = std::function<void(uint32_t item, uint32_t seat)>;

  /// `threads` counts the caller. The others start when a job first has use for them.
  explicit ThreadPool(uint32_t threads) : most(threads) {}
  ~ThreadPool();

  uint32_t threads() const { return most; }

  /// Returns when `work` has been called for each item, by at most `seats` threads.
  void run(uint32_t items, uint32_t seats, const Work &work);

private:
  struct Job;

  void startWorkers(uint32_t count);
  void serve();

  uint32_t most;
  std::mutex mutex;
  std::condition_variable posted, left;
  std::vector<Job *> open; ///< Jobs that have a free seat.
  std::vector<std::thread> workers;
  bool stopping = false;
};

} // namespace waiops::cpu
