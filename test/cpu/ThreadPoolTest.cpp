#include "runtime/cpu/ThreadPool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

namespace waiops::cpu {
namespace {

void expectEachItemOnce(ThreadPool &pool, uint32_t items, uint32_t seats) {
  std::vector<std::atomic<int>> calls(items), sitting(seats);
  pool.run(items, seats, [&](uint32_t item, uint32_t seat) {
    EXPECT_EQ(++sitting.at(seat), 1);
    ++calls.at(item);
    --sitting.at(seat);
  });
  for (const std::atomic<int> &count : calls)
    ASSERT_EQ(count, 1);
}

TEST(ThreadPool, CallersShareItAndEachItemRunsOnce) {
  ThreadPool pool(4);
  std::vector<std::jthread> callers;
  for (uint32_t seats : {1, 2, 3, 9})
    callers.emplace_back([&pool, seats] {
      for (uint32_t items : {0, 1, 2, 7, 100, 5000})
        expectEachItemOnce(pool, items, seats);
    });
}

TEST(ThreadPool, AllItsThreadsWorkAtOnce) {
  ThreadPool pool(3);
  std::latch together(3);
  std::atomic<uint32_t> seats = 0;
  pool.run(3, 3, [&](uint32_t, uint32_t seat) {
    seats |= 1U << seat;
    together.arrive_and_wait();
  });
  EXPECT_EQ(seats, 0b111U);
}

} // namespace
} // namespace waiops::cpu
