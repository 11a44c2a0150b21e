// Work on several threads, with the results taken in order. Internal.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <vector>

namespace waiops::conformance {

/// Calls `work(index)` for each index below `count` on up to `threads` threads, and
/// `take(index, result)` for each in order, one at a time, as soon as those before it are done.
template <class Work, class Take> void inOrder(size_t count, size_t threads, Work work, Take take) {
  std::atomic<size_t> started = 0;
  std::mutex mutex;
  std::map<size_t, std::invoke_result_t<Work, size_t>> waiting;
  size_t taken = 0;
  auto worker = [&] {
    for (size_t index = started++; index < count; index = started++) {
      auto result = work(index);
      std::lock_guard lock(mutex);
      waiting.emplace(index, std::move(result));
      for (; waiting.contains(taken); ++taken)
        take(taken, std::move(waiting.extract(taken).mapped()));
    }
  };
  // Futures carry an exception, such as running out of memory, back to this thread.
  std::vector<std::future<void>> others;
  for (size_t thread = 1; thread < std::min(threads, count); ++thread)
    others.push_back(std::async(std::launch::async, worker));
  worker();
  for (std::future<void> &other : others)
    other.get();
}

} // namespace waiops::conformance
