// Many decodes of changing sizes, from four threads that share a device and a model. Each output is
// checked, and memory must not grow.
//
//   endurance BUNDLE cpu|vulkan DECODES MOST_SIDE [MOST_FRAMES]
//
// The bundle is of Inputs/echo.json. The size changes after at most MOST_FRAMES, by default 2.
// It links only the runtime, so it suits ThreadSanitizer.

#include "test/faults/Echo.h"

#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <future>

using namespace waiops::echo;

namespace {

constexpr int kThreads = 4, kRounds = 10;
constexpr unsigned kSeed = 9;

/// A sanitiser has a heap of its own, and holds on to what is freed.
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
constexpr bool kMeasuresMemory = false;
#else
constexpr bool kMeasuresMemory = true;
#endif

struct Memory {
  int64_t heapBytes, residentBytes;
};

Memory memoryInUse() {
  malloc_trim(0);
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  struct mallinfo2 heap = mallinfo2();
  return {int64_t(heap.uordblks + heap.hblkhd), pages * sysconf(_SC_PAGESIZE)};
}

/// Its session lives as long as it does, so that what a session hoards is seen.
class Worker {
public:
  Worker(waiops_device *device, waiops_model *model, unsigned seed, int64_t mostSide,
         int64_t mostFrames)
      : random(seed), mostSide(mostSide), mostFrames(mostFrames) {
    must(make(session, waiops_session_release, waiops_session_create, model, nullptr));
    must(make(input, waiops_tensor_release, waiops_tensor_create, device));
    must(make(output, waiops_tensor_release, waiops_tensor_create, device));
  }

  /// It ends at the largest size, so that every round leaves the same buffers.
  void runRound(int64_t decodes) {
    constexpr int64_t kLastFrames = 3;
    for (int64_t left = decodes - kLastFrames, frames = 0; left > 0; left -= frames) {
      frames = std::min<int64_t>(left, 1 + random() % mostFrames);
      int64_t height = 1 + random() % mostSide, width = 1 + random() % mostSide;
      runSequence({kChannels, height, width}, frames, random() % 4 == 0);
    }
    runSequence({kChannels, mostSide, mostSide}, kLastFrames, true);
  }

private:
  void runSequence(waiops_shape shape, int64_t frames, bool inTensors) {
    must(waiops_session_reset_state(session.get()));
    Values state;
    for (int64_t frame = 0; frame < frames; ++frame) {
      Values x = randomInput(shape, random), y(x.size());
      if (inTensors) {
        waiops_buffer from = bufferOf(x), to = bufferOf(y);
        must(waiops_tensor_write(input.get(), &shape, &from));
        must(decode(session.get(), shape, input.get(), output.get()));
        must(waiops_tensor_read(output.get(), &to));
      } else {
        must(decode(session.get(), shape, x, y));
      }
      state = outputOf(shape, x, state);
      require(y == state, "the output is right at " + std::to_string(shape.height) + "x" +
                              std::to_string(shape.width));
    }
  }

  std::mt19937 random;
  int64_t mostSide, mostFrames;
  std::shared_ptr<waiops_session> session;
  std::shared_ptr<waiops_tensor> input, output;
};

} // namespace

int main(int argc, char **argv) try {
  require(argc == 5 || argc == 6, "there are four or five arguments");
  int64_t each = std::stoll(argv[3]) / (kThreads * kRounds);
  require(each >= 5, "there are at least 200 decodes");
  std::printf("seed %u\n", kSeed);
  std::shared_ptr<waiops_device> device;
  std::shared_ptr<waiops_model> model = loadModel(argv[1], argv[2], device);
  std::vector<Worker> workers;
  for (unsigned number = 0; number < kThreads; ++number)
    workers.emplace_back(device.get(), model.get(), kSeed + number, std::stoll(argv[4]),
                         argc == 6 ? std::stoll(argv[5]) : 2);

  std::vector<Memory> used;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::future<void>> running;
    for (Worker &worker : workers)
      running.push_back(std::async(std::launch::async, [&] { worker.runRound(each); }));
    for (std::future<void> &thread : running)
      thread.get();
    used.push_back(memoryInUse());
  }

  // By the third round, the driver's pools and the threads' caches have filled.
  int64_t heap = used.back().heapBytes - used[2].heapBytes;
  int64_t resident = used.back().residentBytes - used[2].residentBytes;
  std::printf("%d decodes are right; over the last %d the heap grew by %d KiB and the resident "
              "memory by %d KiB\n",
              int(each * kThreads * kRounds), int(each * kThreads * (kRounds - 3)), int(heap >> 10),
              int(resident >> 10));
  require(!kMeasuresMemory || (heap < 256 << 10 && resident < 4 << 20), "memory is flat");
  return 0;
} catch (const std::exception &error) {
  std::printf("FAILED: %s\n", error.what());
  return 1;
}
