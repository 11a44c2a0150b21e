// The cutting of decodes, on devices whose speed is made up.
#include "runtime/vulkan/Pace.h"

#include <gtest/gtest.h>

namespace waiops::vulkan {
namespace {

constexpr Seconds kBudget{0.2};
constexpr uint32_t kComputeUnits = 100;

enum Kind : size_t { Tiled, Persistent, Untiled };

fb::VariantT variantOfEachKind() {
  enum : uint32_t { Zero, Height };
  fb::VariantT variant;
  variant.expressions = {{0, 0, 0, fb::Operation::Constant}, {0, 0, 0, fb::Operation::InputHeight}};
  constexpr uint32_t kLoopMerge = 4 << 16 | 246;
  variant.kernels.push_back(std::make_unique<fb::KernelT>());
  variant.kernels[0]->code = {0, 0, 0, 0, 0, kLoopMerge, 0, 0, 0};
  for (Kind kind : {Tiled, Persistent, Untiled}) {
    fb::DispatchT &dispatch = *variant.dispatches.emplace_back(std::make_unique<fb::DispatchT>());
    dispatch.multiply_adds = kind == Untiled ? Zero : Height;
  }
  return variant;
}

/// The guess for each of its dispatches is about 10 ms for each thousand rows.
Plan planOf(uint32_t rows) {
  uint64_t products = uint64_t{2'000'000} * rows;
  return {.dispatches = {{Tiled, 10 * rows + 7, {0, rows}, products, 0},
                         {Persistent, kComputeUnits, {0, rows}, products, 0},
                         {Untiled, 10 * rows, {0, rows}, 0, uint64_t{1000} * rows}}};
}

class Pacing : public testing::Test {
protected:
  /// The time of each leg, on a device that takes `slowness` times what is guessed for each kind.
  std::vector<Seconds> run(const Plan &plan, std::array<double, 3> slowness) {
    Schedule schedule(pace, plan.dispatches, {0, 0});
    std::vector<Seconds> times;
    size_t number = 0;
    uint32_t reached = 0;
    while (!schedule.isOver()) {
      Leg leg = schedule.next();
      EXPECT_EQ(leg.opens, times.empty());
      EXPECT_EQ(leg.closes, schedule.isOver());
      Seconds &time = times.emplace_back(20e-6);
      for (const Slice &slice : leg.slices) {
        EXPECT_EQ(std::pair(slice.planned->number, slice.first), std::pair(number, reached));
        EXPECT_EQ(slice.first % slice.grain, 0);
        PlannedDispatch part = pace.narrowed(slice);
        EXPECT_EQ(std::pair(part.parameters[0], part.parameters[1]),
                  std::pair(slice.first, slice.end));
        EXPECT_EQ(part.workgroups,
                  number == Untiled ? 10 * (slice.end - slice.first) : slice.planned->workgroups);
        time += pace.guess(slice) * slowness[number];
        reached = slice.end == slice.extent ? 0 : slice.end;
        number += reached == 0;
      }
      pace.learn(leg.slices, time, time);
    }
    EXPECT_EQ(number, plan.dispatches.size());
    EXPECT_NEAR(schedule.dealtShare(), 1, 1e-6);
    return times;
  }

  static int countPastBudget(const std::vector<Seconds> &times) {
    return std::ranges::count_if(times, [](Seconds time) { return time > 1.01 * kBudget; });
  }

  fb::VariantT variant = variantOfEachKind();
  Pace pace{variant, DeviceKind::DiscreteGpu, kComputeUnits, kBudget};
};

TEST_F(Pacing, TheLongestDecodeThatIsNotCut) {
  EXPECT_TRUE(pace.fitsOneSubmission(planOf(6666)));
  EXPECT_FALSE(pace.fitsOneSubmission(planOf(6667)));
}

TEST_F(Pacing, ADeviceAsSlowAsIsGuessedKeepsToTheBudget) {
  std::vector<Seconds> times = run(planOf(1'000'000), {1, 1, 1});
  EXPECT_EQ(countPastBudget(times), 0);
  EXPECT_LE(times.size(), 160) << "for 30 s of work";
}

TEST_F(Pacing, AFastDeviceIsSoonTrusted) {
  Plan plan = planOf(100'000);
  EXPECT_LE(run(plan, {0.01, 0.01, 0.01}).size(), 4);
  EXPECT_TRUE(pace.fitsOneSubmission(plan));
}

TEST_F(Pacing, ASlowerDeviceOverrunsOnlyWhileItIsNew) {
  EXPECT_LE(countPastBudget(run(planOf(100'000), {5, 5, 5})), 6);
  EXPECT_EQ(countPastBudget(run(planOf(300'000), {5, 5, 5})), 0);
}

TEST_F(Pacing, FastDispatchesDoNotVouchForASlowOne) {
  run(planOf(7000), {0.001, 0.001, 1});
  EXPECT_EQ(countPastBudget(run(planOf(1'000'000), {0.001, 0.001, 1})), 0);
}

TEST_F(Pacing, LongCopiesHaveLegsOfTheirOwn) {
  constexpr uint64_t kLong = uint64_t{1} << 32;
  Schedule schedule(pace, planOf(10).dispatches, {kLong, kLong});
  for (size_t slices : {0, 3, 0})
    EXPECT_EQ(schedule.next().slices.size(), slices);
  EXPECT_TRUE(schedule.isOver());
}

} // namespace
} // namespace waiops::vulkan
