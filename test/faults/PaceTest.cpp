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

TEST_F(Pacing, LongCopiesAreCut) {
  constexpr uint64_t kLong = (uint64_t{1} << 34) + 5;
  Plan plan = planOf(10);
  EXPECT_TRUE(pace.fitsOneSubmission(plan));
  plan.outputBytes = {kLong};
  EXPECT_FALSE(pace.fitsOneSubmission(plan));

  Schedule schedule(pace, plan.dispatches, {kLong, kLong});
  uint64_t brought = 0, taken = 0;
  size_t slices = 0;
  while (!schedule.isOver()) {
    double before = schedule.dealtShare();
    Leg leg = schedule.next();
    EXPECT_GT(schedule.dealtShare(), before);
    EXPECT_EQ(leg.opens, brought == 0);
    EXPECT_EQ(leg.closes, schedule.isOver());
    EXPECT_LT(leg.inputs.bytes() + leg.outputs.bytes(), 1 << 30);
    EXPECT_TRUE(leg.inputs.bytes() == 0 || leg.inputs.first == brought);
    EXPECT_TRUE(leg.outputs.bytes() == 0 || leg.outputs.first == taken);
    brought += leg.inputs.bytes();
    slices += leg.slices.size();
    taken += leg.outputs.bytes();
    EXPECT_TRUE(slices == 0 || brought == kLong);
    EXPECT_TRUE(taken == 0 || slices == 3);
  }
  EXPECT_EQ(taken, kLong);
}

/// A variant of one dispatch, whose workgroups are counted and have 100 threads.
class Counting : public testing::Test {
protected:
  /// Of a workgroup that is guessed at a microsecond, and whose threads are guessed at ten.
  static constexpr uint64_t kSteps = 200'000;

  Counting() {
    variant.dispatches.resize(1);
    given().workgroup_threads = 100;
    given().workgroup_steps = kSteps;
    given().multiply_adds = 0;
  }

  fb::DispatchT &given() { return *variant.dispatches[0]; }
  Pace newPace() const { return {variant, DeviceKind::DiscreteGpu, kComputeUnits, kBudget}; }
  bool fits(uint32_t workgroups) const {
    return newPace().fitsOneSubmission({.dispatches = {{0, workgroups, {0, 1}}}});
  }
  Slice wholeOf(uint32_t workgroups, uint32_t rows) {
    planned = {0, workgroups, {0, rows}};
    return newPace().wholeOf(planned);
  }

  fb::VariantT variant = variantOfEachKind();
  PlannedDispatch planned;
};

TEST_F(Counting, StepsCountThoughNoByteMoves) {
  EXPECT_TRUE(fits(199'989));
  EXPECT_FALSE(fits(199'991));
}

TEST_F(Counting, SoDoATilesProducts) {
  given().workgroup_multiply_adds = kSteps;
  EXPECT_TRUE(fits(99'994));
  EXPECT_FALSE(fits(99'996));
}

TEST_F(Counting, ALongThreadIsSlowEvenOnAnIdleDevice) {
  given().workgroup_steps = 18'000 * kSteps;
  EXPECT_TRUE(fits(1));
  given().workgroup_steps = 18'200 * kSteps;
  EXPECT_FALSE(fits(1));
}

TEST_F(Counting, OnlyARowThatIsTooLongIsCut) {
  EXPECT_FALSE(wholeOf(10 * 199'998, 10).ofWorkgroups);
  EXPECT_TRUE(wholeOf(10 * 200'000, 10).ofWorkgroups);
}

TEST_F(Counting, ARowThatRunsAllAtOnceIsNotCut) {
  given().workgroup_steps = 1000 * kSteps;
  EXPECT_FALSE(wholeOf(8 * kComputeUnits, 1).ofWorkgroups);
  EXPECT_TRUE(wholeOf(8 * kComputeUnits + 1, 1).ofWorkgroups);
}

TEST_F(Counting, CuttingARowTakesASpareParameterAndACount) {
  given().parameters.resize(kMaxParameters - 1);
  EXPECT_TRUE(wholeOf(1'000'000, 1).ofWorkgroups);
  given().parameters.resize(kMaxParameters);
  EXPECT_FALSE(wholeOf(1'000'000, 1).ofWorkgroups);
  given() = {};
  EXPECT_FALSE(newPace().wholeOf({0, 1'000'000, {0, 1}, 0, uint64_t{1} << 40}).ofWorkgroups);
}

TEST_F(Counting, SlicesHoldWholeTiles) {
  given().multiply_adds = 1;
  given().workgroup_rows = 12;
  EXPECT_EQ(wholeOf(1000, 1000).grain, 24);
}

TEST_F(Counting, ARowStaysCutByWorkgroupsWhateverIsLearnt) {
  Pace pace = newPace();
  Schedule schedule(pace, {{0, 1'000'000, {0, 1}}}, {});
  uint32_t reached = 0;
  for (bool midway : {false, true}) {
    Leg leg = schedule.next();
    ASSERT_EQ(leg.slices.size(), 1);
    EXPECT_EQ(leg.slices[0].startsMidway(), midway);
    EXPECT_LE(pace.estimate(leg.slices[0]), kBudget);
    PlannedDispatch part = pace.narrowed(leg.slices[0]);
    EXPECT_EQ(std::pair(part.parameters[0], part.parameters[1]), std::pair(0U, 1U));
    EXPECT_EQ(part.parameters[kFirstWorkgroupParameter], reached);
    reached += part.workgroups;
    pace.learn(leg.slices, kBudget / 100, kBudget / 100);
  }
  EXPECT_EQ(reached, 1'000'000);
  EXPECT_TRUE(schedule.isOver());
}

} // namespace
} // namespace waiops::vulkan
