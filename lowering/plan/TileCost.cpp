// A model of one compute unit of an H100. It has only to rank tiles. Its rates are what kernels
// reach, fitted by least squares to the times of some 1,500 tiles on 45 layers.

#include "lowering/plan/TileCost.h"

#include <bit>
#include <cmath>
#include <numeric>

namespace waiops::lowering {
namespace {

constexpr double kRegisters = 65536, kSharedBytes = 100 * 1024, kMostThreads = 1536,
                 kSchedulers = 4;
constexpr double kMatrixProductsPerCycle = 2160, kDotProductsPerCycle = 240,
                 kScalarProductsPerCycle = 50;
constexpr double kInstructionsPerCycle = 60, kUnhiddenInstructions = 0.62;
/// From 1, where workgroups on a compute unit hide nothing of each other's waiting, upward.
constexpr double kOverlap = 1.32;
constexpr double kSharedBytesPerCycle = 110, kCacheBytesPerCycle = 28;
constexpr double kLoadLatency = 610, kStartLatency = 470, kFetchLatency = 85,
                 kDispatchLatency = 3500;
/// Past this many instructions a kernel no longer runs from the instruction cache.
constexpr int64_t kLongestCode = 6000;

/// What one workgroup needs, and does for one tile.
struct Work {
  double registers = 0, code = 0;
  double products = 0, shared = 0, cache = 0, instructions = 0; ///< Cycles on each resource.
  double waiting = 0;                                           ///< Cycles of latency.
  double setUp = 0; ///< Cycles that a persistent workgroup spends once.
};

Work workOf(const Layer &layer, const Tiling &t) {
  const Contraction &sum = t.sum;
  const Tile &tile = t.tile;
  bool matrices = t.machine.hasMatrices(), persistent = tile.persistent != 0;
  auto mean = [](const Taps &taps) {
    return std::reduce(taps.count.begin(), taps.count.end(), 0.0) / double(taps.phases());
  };
  auto limbs = double(sum.activation.bytes), threads = double(t.threads());
  auto turns = double(tile.passes * tile.rounds), teamTurns = turns * double(t.teams());
  double tapColumns = double(t.unitSteps) * mean(sum.columns);
  double weights = tapColumns * mean(sum.rows) * double(t.tapFragments());
  double haloRows = std::min(double(tile.rows) * mean(sum.rows),
                             double((tile.rows - 1) * t.haloRows.step) + mean(sum.rows));
  double activations = tapColumns * haloRows * limbs;
  auto weightBytes = double(t.team.fragmentQuads() * 16);
  auto activationBytes = double(t.team.sites * t.team.depth);
  double stagings = double(tile.stages) * (tile.stages > 1 ? turns : 1);
  auto haloElements = double(t.haloRows.extent * t.haloColumns.extent * t.stageQuads() * 16);
  auto teamElements = double(tile.rows * t.team.sites * t.unitColumns());
  double elements = teamElements * teamTurns;
  double rate = matrices                     ? kMatrixProductsPerCycle
                : t.machine.target.packedDot ? kDotProductsPerCycle
                                             : kScalarProductsPerCycle;

  Work work;
  work.products = teamTurns * weights * limbs * double(tile.rows) * activationBytes *
                  double(t.team.columns) / rate;
  double streamed = persistent ? 0 : teamTurns * weights * weightBytes;
  double drained =
      matrices && !t.finishesInRegisters() ? elements * double(sum.accumulators()) * 8 : 0;
  work.shared = (teamTurns * activations * activationBytes + streamed * (matrices ? 3 : 12) +
                 drained + 2 * stagings * haloElements * limbs) /
                kSharedBytesPerCycle;
  // A store that covers less than a 32-byte sector of each pixel still costs a whole one.
  double scatter = t.columns.period <= 2 && !t.finishesByPixel()
                       ? 32
                       : std::max(1.0, 32 / double(t.unitColumns()));
  work.cache =
      (stagings * haloElements * limbs + streamed / double(tile.down * tile.rounds) / 2 +
       elements * double(layer.epilogue.bytesRead + layer.epilogue.bytesWritten) * scatter) /
      kCacheBytesPerCycle;
  double perHalo = double(layer.loader.instructions) + limbs * (limbs > 1 ? 1.7 : 0.7);
  double perElement = double(layer.epilogue.instructions) + 12.0 / double(t.threadColumns());
  work.instructions = (elements * perElement + stagings * haloElements * perHalo +
                       threads * (persistent ? 40 : 120 + 60 * turns)) /
                      kInstructionsPerCycle;

  double fetches =
      turns * double(t.unitSteps) / (tile.batch == 0 ? 1 / mean(sum.columns) : double(tile.batch));
  double perFetch = work.products / fetches * std::max(1.0, 128 / threads);
  if (persistent) {
    work.setUp = kStartLatency + kLoadLatency +
                 0.85 * double(t.teams()) * weights * weightBytes / kCacheBytesPerCycle;
  } else {
    work.waiting = kStartLatency + kLoadLatency * (stagings + turns / 2) +
                   fetches * (kFetchLatency + std::max(0.0, kLoadLatency / 2 - perFetch));
  }

  auto lanes = double(matrices ? std::max<int64_t>(t.team.threads, 32) : t.team.threads);
  double sums = teamElements * double(sum.accumulators()) / lanes;
  double fragment = matrices ? weightBytes / 4 / lanes : 0;
  double constants = double(t.threadColumns() * layer.epilogue.constants);
  double operands = teamElements * double(layer.epilogue.bytesRead) / 4 / lanes;
  double haloWords = haloElements * limbs / 4 / (lanes * double(t.teams()));
  if (layer.loader.instructions > 0 && sum.depth.period < 4)
    haloWords *= 4.0 / double(sum.depth.period);
  work.registers =
      persistent
          ? 36 + sums + fragment * double(t.unitFragments()) + haloWords + constants + operands
          : 36 + sums +
                std::max({2 * fragment * double(t.fetchFragments()), constants + operands,
                          matrices ? 0 : 4 * haloRows * limbs});
  double loopProducts =
      double(persistent ? t.unitFragments() : t.fetchFragments()) * limbs * double(tile.rows);
  work.code =
      teamElements / lanes * perElement + loopProducts * (matrices                     ? 3
                                                          : t.machine.target.packedDot ? 5
                                                                                       : 24);
  return work;
}

/// Subgroups of 32 in a workgroup. A narrower subgroup with matrices counts as a whole one.
double subgroupsOf(const Tiling &tiling) {
  int64_t lanes = std::max<int64_t>(tiling.team.threads, tiling.machine.hasMatrices() ? 32 : 0);
  return double(tiling.teams() * lanes) / 32;
}

/// Workgroups that a compute unit can hold.
double occupancyOf(const Tiling &tiling, const Work &work) {
  // The driver takes a few more registers than are counted, in eights, from each scheduler's own.
  double registers = std::min(work.registers + (tiling.tile.persistent != 0 ? 12 : 6), 255.0);
  double perScheduler = std::floor(kRegisters / kSchedulers / 32 / (std::ceil(registers / 8) * 8));
  return std::floor(
      std::min(std::min(kSchedulers * perScheduler, kMostThreads / 32) / subgroupsOf(tiling),
               kSharedBytes / double(tiling.sharedQuads() * 16 + kTableBytes)));
}

double cyclesOf(const Tiling &tiling, const Work &work, int64_t sites) {
  auto side = int64_t(std::ceil(std::sqrt(double(sites))));
  double tiles = double(tiling.blocks() * ceilDivide(side, tiling.siteRows())) *
                 std::max(1.0, double(side) / double(tiling.team.sites));
  double each = std::ceil(tiles / kModelComputeUnits);
  double held =
      tiling.tile.persistent != 0 ? double(tiling.tile.persistent) : occupancyOf(tiling, work);
  held = std::clamp(held, 1.0, each);
  // The busiest scheduler's share, over an even one.
  auto unevenness = [](double subgroups) {
    return std::ceil(subgroups / kSchedulers) * kSchedulers / subgroups;
  };
  auto fourth = [](double x) { return x * x * x * x; };
  // Alone, a workgroup does one thing after another. Several overlap, up to the busiest resource.
  double alone = (work.products + work.instructions) * unevenness(subgroupsOf(tiling)) +
                 (work.shared + work.cache) / 2 + work.waiting;
  double issued = (work.products + kUnhiddenInstructions * work.instructions) *
                  unevenness(held * subgroupsOf(tiling));
  double busiest = std::sqrt(std::sqrt(fourth(issued) + fourth(work.shared) + fourth(work.cache)));
  double round = std::pow(std::pow(alone, kOverlap) +
                              (std::pow(held, kOverlap) - 1) * std::pow(busiest, kOverlap),
                          1 / kOverlap);
  return kDispatchLatency + work.setUp * std::sqrt(held) +
         std::max(each / held, std::ceil(each / held) - 0.5) * round;
}

std::vector<int64_t> divisorsOf(int64_t number, int64_t most) {
  std::vector<int64_t> divisors;
  for (int64_t divisor = 1; divisor <= std::min(number, most); ++divisor)
    if (number % divisor == 0)
      divisors.push_back(divisor);
  return divisors;
}

/// Calls `offer` with each way to go through the depth and the units, for one shape of workgroup.
template <class Offer> void forEachSchedule(const Tiling &shape, Offer offer) {
  Tile tile = shape.tile;
  for (int64_t rounds : {1, 2, 4})
    for (int64_t persistent : {1, 2, 3, 4, 6}) {
      Tile resident = tile;
      resident.rounds = rounds;
      resident.persistent = persistent;
      if (shape.machine.hasMatrices() && shape.unitFragments() <= 40)
        offer(resident);
    }
  // Stages of 1, 2, 4 or 8 steps, or all of them.
  std::vector<int64_t> stagings{1};
  for (int64_t steps : {8, 4, 2, 1})
    if (ceilDivide(shape.unitSteps, steps) > stagings.back())
      stagings.push_back(ceilDivide(shape.unitSteps, steps));
  for (int64_t stages : stagings)
    for (int64_t passes : divisorsOf(ceilDivide(shape.units, tile.across), stages > 1 ? 1 : 8)) {
      tile.stages = stages;
      tile.passes = passes;
      tile.batch = 0;
      offer(tile);
      for (int64_t batch :
           divisorsOf(ceilDivide(shape.unitSteps, stages), shape.machine.hasMatrices() ? 8 : 0)) {
        tile.batch = batch;
        if (batch * shape.sum.columns.most() > 1)
          offer(tile);
      }
    }
}

} // namespace

std::string Layer::key() const {
  auto pair = [](int64_t a, int64_t b) { return std::to_string(a) + "x" + std::to_string(b); };
  auto size = [](const RegionCost &cost) {
    return std::to_string(std::bit_width(uint64_t(cost.instructions)));
  };
  return "depth=" + std::to_string(sum.span) + (sum.start.empty() ? "" : "/group") +
         " columns=" + pair(columns.channels, columns.phases()) +
         " taps=" + pair(sum.rows.most(), sum.columns.most()) +
         " step=" + pair(sum.rows.step, sum.columns.step) +
         " limbs=" + pair(sum.activation.bytes, sum.planes()) + " loader=" + size(loader) +
         " epilogue=" + size(epilogue) + "/" + pair(epilogue.bytesRead, epilogue.bytesWritten);
}

std::vector<Candidate> candidatesFor(const Layer &layer, const Machine &machine,
                                     const std::vector<int64_t> &sites) {
  std::vector<Candidate> candidates;
  auto offer = [&](const Tile &tile, bool lastResort = false) {
    Tiling tiling(layer.sum, layer.columns, tile, machine);
    if (!tiling.objection().empty())
      return;
    Work work = workOf(layer, tiling);
    if (!lastResort && (work.registers > 252 || work.code > kLongestCode ||
                        occupancyOf(tiling, work) < double(std::max<int64_t>(tile.persistent, 1))))
      return;
    candidates.push_back({tile, {}});
    for (int64_t count : sites)
      candidates.back().cycles.push_back(cyclesOf(tiling, work, count));
  };

  int64_t narrowest = machine.hasMatrices() ? 1 : 4;
  std::vector<int64_t> teamCounts = machine.hasMatrices() ? std::vector<int64_t>{2, 3, 4, 6, 8}
                                                          : std::vector<int64_t>{4, 8, 12, 16};
  if (machine.emulatesMatrices())
    teamCounts.clear();
  for (int64_t fragments : {narrowest, 2 * narrowest, 4 * narrowest})
    for (int64_t rows : {1, 2, 4, 8})
      for (int64_t teams : teamCounts)
        for (int64_t across : divisorsOf(teams, teams)) {
          Tiling shape(layer.sum, layer.columns, {rows, fragments, teams / across, across},
                       machine);
          if (across <= shape.units &&
              (fragments == narrowest || shape.unitColumns() < 2 * layer.columns.liveEnd()))
            forEachSchedule(shape, offer);
        }
  // The last resort is the least code, on as many teams as there is room for.
  for (int64_t down = 4; down >= 1 && candidates.empty(); down /= 2)
    forEachSchedule(Tiling(layer.sum, layer.columns, {1, narrowest, down}, machine),
                    [&](Tile tile) {
                      tile.rolled = 1;
                      offer(tile, true);
                    });
  return candidates;
}

} // namespace waiops::lowering
