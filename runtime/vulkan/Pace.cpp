#include "runtime/vulkan/Pace.h"

#include "runtime/vulkan/SpirvCode.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace waiops::vulkan {
namespace {

// What a slow discrete GPU does in a second.
constexpr double kMatrixMultiplyAdds = 2e12, kPlainMultiplyAdds = 2e11, kSteps = 2e11;
constexpr double kBytes = 2e10, kCopiedBytes = 4e9;
/// Older bundles do not count an untiled kernel's steps. This allows a thousand for each byte.
constexpr double kBytesWithUncountedLoops = 1e8;
/// What one thread does in a second, on any kind of device, as it waits for each load.
constexpr double kThreadSteps = 2e8;

/// Each slice of a tiled dispatch starts all its workgroups, so there must not be many.
constexpr uint32_t kMostTiledSlices = 256;
/// Enough for most tiles to be full.
constexpr uint32_t kLeastTiledRows = 16;
/// A copy is cut into whole pages, and into no pieces that would take less than a submission does.
constexpr uint64_t kCopyGrain = 4 << 10;
constexpr double kLeastCopiedBytes = 64 << 10;
/// About how many a compute unit runs side by side, so that fewer would be little quicker.
constexpr uint32_t kResidentWorkgroups = 8;

double slownessOf(DeviceKind kind) {
  return kind == DeviceKind::DiscreteGpu ? 1 : kind == DeviceKind::Software ? 100 : 10;
}

bool hasLoop(std::span<const uint32_t> code) {
  auto instructions = spirv::instructionsOf(code);
  return instructions && std::ranges::any_of(*instructions, [](spirv::Instruction each) {
           return each.opcode() == spirv::LoopMerge;
         });
}

uint64_t divideUp(uint64_t value, uint64_t by) { return (value + by - 1) / by; }

Seconds timeToCopy(uint64_t bytes) { return Seconds(double(bytes) / kCopiedBytes); }

} // namespace

Seconds Pace::chosenBudget() {
  const char *given = std::getenv("WAIOPS_SUBMISSION_US");
  long long microseconds = given ? std::strtoll(given, nullptr, 10) : 0;
  return std::chrono::microseconds(microseconds > 0 ? microseconds : 200'000);
}

Pace::Pace(const fb::VariantT &variant, DeviceKind kind, uint32_t computeUnits, Seconds budget)
    : budget(budget), computeUnits(computeUnits), dispatches(variant.dispatches.size()) {
  std::vector<bool> loops;
  for (const auto &kernel : variant.kernels)
    loops.push_back(hasLoop(kernel->code));
  double slowness = slownessOf(kind);
  for (size_t number = 0; number < dispatches.size(); ++number) {
    const fb::DispatchT &given = *variant.dispatches[number];
    const fb::Expression &products = variant.expressions[given.multiply_adds];
    bool usesMatrices = variant.kernels[given.kernel]->subgroup_size != 0;
    double multiplyAdd = slowness / (usesMatrices ? kMatrixMultiplyAdds : kPlainMultiplyAdds);
    Dispatch &own = dispatches[number];
    own.isTiled = products.operation() != fb::Operation::Constant || products.value() != 0;
    own.secondsPerByte = slowness / kBytes;
    if (given.workgroup_threads != 0) {
      auto steps = double(given.workgroup_steps);
      own.mayStartMidway = given.parameters.size() <= kFirstWorkgroupParameter;
      own.tileRows = std::max(given.workgroup_rows, 1U);
      own.secondsPerWorkgroup =
          steps * slowness / kSteps + double(given.workgroup_multiply_adds) * multiplyAdd;
      own.threadSeconds = steps / given.workgroup_threads / kThreadSteps;
    } else if (own.isTiled) {
      own.secondsPerMultiplyAdd = multiplyAdd;
    } else if (loops[given.kernel]) {
      own.secondsPerByte = slowness / kBytesWithUncountedLoops;
    }
  }
}

Slice Pace::wholeOf(const PlannedDispatch &planned) const {
  const Dispatch &own = dispatches[planned.number];
  uint32_t firstRow = planned.parameters[0], endRow = planned.parameters[1];
  uint32_t rows = endRow > firstRow ? endRow - firstRow : 1;
  // A slice that leaves compute units idle would be no shorter.
  uint64_t wanted = own.isTiled
                        ? roundUp(std::max(kLeastTiledRows, rows / kMostTiledSlices), own.tileRows)
                        : divideUp(uint64_t{rows} * computeUnits, planned.workgroups);
  auto grain = uint32_t(std::min<uint64_t>(wanted, rows));

  Slice fewest{&planned, 0, grain, rows};
  if (own.mayStartMidway && estimate(fewest) > budget &&
      fewest.share() * planned.workgroups > double(kResidentWorkgroups) * computeUnits)
    return {&planned, 0, planned.workgroups, planned.workgroups, computeUnits, true};
  return {&planned, 0, rows, rows, grain};
}

PlannedDispatch Pace::narrowed(const Slice &slice) const {
  PlannedDispatch part = *slice.planned;
  if (slice.isWhole())
    return part;
  if (slice.ofWorkgroups) {
    part.parameters[kFirstWorkgroupParameter] = slice.first;
    part.workgroups = slice.end - slice.first;
    return part;
  }
  part.parameters[1] = part.parameters[0] + slice.end;
  part.parameters[0] += slice.first;
  // Not every bundle says how tall a tile is. Workgroups past the window end at once.
  if (!dispatches[part.number].isTiled)
    part.workgroups = divideUp(uint64_t{part.workgroups} * (slice.end - slice.first), slice.extent);
  return part;
}

Seconds Pace::guess(const Slice &slice) const {
  const PlannedDispatch &planned = *slice.planned;
  const Dispatch &own = dispatches[planned.number];
  return Seconds(slice.share() * (own.threadSeconds + own.secondsPerWorkgroup * planned.workgroups +
                                  own.secondsPerMultiplyAdd * double(planned.multiplyAdds) +
                                  own.secondsPerByte * double(planned.bytesMoved + 1)));
}

Seconds Pace::estimate(const Slice &slice) const {
  return guess(slice) * dispatches[slice.planned->number].correction.load();
}

bool Pace::fitsOneSubmission(const Plan &plan) const {
  Seconds total{};
  for (const std::vector<uint64_t> *ports : {&plan.inputBytes, &plan.outputBytes})
    for (uint64_t bytes : *ports)
      total += timeToCopy(bytes);
  for (const PlannedDispatch &planned : plan.dispatches)
    total += estimate({&planned});
  return total <= budget;
}

void Pace::learn(std::span<const Slice> slices, Seconds least, Seconds most) {
  Seconds expected{};
  for (const Slice &slice : slices)
    expected += estimate(slice);
  double overrun = least > std::max(expected, budget) ? least / expected : 1;
  for (const Slice &slice : slices) {
    // Any one of them may have taken all the time, so no estimate falls below that.
    std::atomic<double> &correction = dispatches[slice.planned->number].correction;
    correction = std::min(correction * overrun, most / guess(slice));
  }
}

Schedule::Schedule(const Pace &pace, std::vector<PlannedDispatch> given, Ends ends)
    : pace(pace), dispatches(std::move(given)), ends(ends), total(std::chrono::nanoseconds(1)) {
  for (const PlannedDispatch &planned : dispatches)
    total += pace.guess({&planned});
  total += timeToCopy(ends.opening.value_or(0)) + timeToCopy(ends.closing.value_or(0));
}

Haul Schedule::nextHaul(uint64_t &done, uint64_t bytes) {
  double most = std::max(pace.budget / timeToCopy(1), kLeastCopiedBytes);
  uint64_t first = done;
  done = double(bytes - first) <= most ? bytes : first + uint64_t(most / kCopyGrain) * kCopyGrain;
  dealt += timeToCopy(done - first);
  return {first, done};
}

Leg Schedule::next() {
  Leg leg;
  bool bringsInputs = ends.opening.has_value();
  if (ends.opening) {
    leg.opens = broughtBytes == 0;
    leg.inputs = nextHaul(broughtBytes, *ends.opening);
    if (broughtBytes < *ends.opening)
      return leg;
    ends.opening.reset();
  }
  Seconds room = pace.budget - timeToCopy(leg.inputs.bytes());
  auto isEmpty = [&] { return !bringsInputs && leg.slices.empty(); };

  while (position < dispatches.size()) {
    Slice slice = rest ? *rest : pace.wholeOf(dispatches[position]);
    if (Seconds time = pace.estimate(slice); time > room) {
      // A cut leaves tiles part empty, so what fits a leg of its own waits for one.
      if (!isEmpty() && (time <= pace.budget || room < pace.budget / 2))
        return leg;
      double grains = (room / time) * (slice.end - slice.first) / slice.grain;
      uint64_t count = uint64_t(std::max(grains, 1.0)) * slice.grain;
      slice.end = uint32_t(std::min<uint64_t>(slice.end, slice.first + count));
    }
    leg.slices.push_back(slice);
    room -= pace.estimate(slice);
    dealt += pace.guess(slice);
    if (slice.end != slice.extent) {
      slice.first = std::exchange(slice.end, slice.extent);
      rest = slice;
      return leg;
    }
    rest.reset();
    ++position;
  }
  if (ends.closing && (isEmpty() || timeToCopy(*ends.closing) <= room)) {
    leg.outputs = nextHaul(takenBytes, *ends.closing);
    leg.closes = takenBytes == *ends.closing;
  }
  if (leg.closes)
    ends.closing.reset();
  return leg;
}

} // namespace waiops::vulkan
