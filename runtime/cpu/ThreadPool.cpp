#include "runtime/cpu/ThreadPool.h"

#include <algorithm>
#include <atomic>
#include <system_error>

namespace waiops::cpu {

struct ThreadPool::Job {
  uint32_t items, seats;
  const Work &work;
  uint32_t seated = 1, helping = 0; ///< Guarded by the pool's mutex.
  std::atomic<uint64_t> next = 0;

  /// Takes long stretches of neighbouring items first, and ever shorter ones, so that the threads
  /// finish together.
  void drain(uint32_t seat) {
    for (uint64_t seen; (seen = next.load(std::memory_order_relaxed)) < items;) {
      uint64_t count = std::max<uint64_t>((items - seen) / (8 * uint64_t{seats}), 1);
      uint64_t first = next.fetch_add(count, std::memory_order_relaxed);
      for (uint64_t item = first; item < std::min<uint64_t>(first + count, items); ++item)
        work(uint32_t(item), seat);
    }
  }
};

ThreadPool::~ThreadPool() {
  {
    std::lock_guard lock(mutex);
    stopping = true;
  }
  posted.notify_all();
  for (std::thread &worker : workers)
    worker.join();
}

void ThreadPool::startWorkers(uint32_t count) {
  try {
    while (workers.size() < count)
      workers.emplace_back([this] { serve(); });
  } catch (const std::system_error &) {
    return; // the threads that did start do the work
  }
}

void ThreadPool::run(uint32_t items, uint32_t seats, const Work &work) {
  Job job{items, std::max(std::min({seats, items, most}), 1U), work};
  if (job.seats == 1)
    return job.drain(0);

  std::unique_lock lock(mutex);
  startWorkers(job.seats - 1);
  open.push_back(&job);
  lock.unlock();
  posted.notify_all();
  job.drain(0);
  lock.lock();
  std::erase(open, &job);
  left.wait(lock, [&] { return job.helping == 0; });
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex);
  while (true) {
    posted.wait(lock, [&] { return stopping || !open.empty(); });
    if (stopping)
      return;
    Job &job = *open.front();
    uint32_t seat = job.seated++;
    if (job.seated == job.seats)
      open.erase(open.begin());
    ++job.helping;
    lock.unlock();
    job.drain(seat);
    lock.lock();
    std::erase(open, &job);
    if (--job.helping == 0)
      left.notify_all();
  }
}

} // namespace waiops::cpu
