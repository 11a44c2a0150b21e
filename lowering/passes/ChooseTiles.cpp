// waiops-choose-tiles: a plan for each kernel.
//
// Sides come with each decode, and a small plane wants smaller tiles than a large one. So a tiled
// kernel is copied for a few ranges of sizes, and each copy is active in its own.

#include "lowering/passes/Passes.h"
#include "lowering/plan/Large.h"
#include "lowering/plan/TileCost.h"
#include "lowering/program/CpuPlans.h"
#include "runtime/core/TileTable.h"

#include <cmath>
#include <map>

namespace waiops::lowering {

#define GEN_PASS_DEF_CHOOSETILES
#include "lowering/passes/Passes.h.inc"

namespace {

constexpr std::string_view kShippedTiles =
#include "lowering/plan/ShippedTiles.inc"
    ;

/// The counts of sites at which the model is asked.
constexpr int64_t kModelSites[] = {512, 2048, 8192, 32768, 262144};
/// A large program has no copies, and its tiles are those for this count.
constexpr int64_t kTypicalSites = 8192;
/// A further copy of a kernel must gain this much over the tile of the next larger size.
constexpr double kWorthACopy = 1.08;

RegionCost costOf(mlir::Region &region, const Machine &machine) {
  RegionCost cost;
  RangeAnalysis ranges;
  // Only what depends on an element is paid for each of them.
  llvm::DenseSet<mlir::Value> varying;
  varying.insert_range(region.getArguments().drop_front(2));
  bool unfolded = false;
  region.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (auto list = mlir::dyn_cast<ir::PerColumnOp>(op)) {
      if (!llvm::all_of(op->getUsers(), llvm::IsaPred<ir::ReadOp>))
        cost.constants += ranges.of(list).fits32() ? 1 : 2;
    } else if (auto read = mlir::dyn_cast<ir::ReadOp>(op)) {
      cost.bytesRead += ir::bufferOf(read.getBuffer()).elementBytes();
      unfolded = unfolded || !read.getChannel().getDefiningOp<ir::PerColumnOp>();
      varying.insert(read);
      cost.instructions += mlir::isa<ir::GiveOp>(*op->user_begin()) && !unfolded ? 0
                           : unfolded                                            ? 8
                                                                                 : 1;
    } else if (auto write = mlir::dyn_cast<ir::WriteOp>(op)) {
      cost.bytesWritten += ir::bufferOf(write.getBuffer()).elementBytes();
      cost.instructions += 1;
    } else if (op->getNumResults() == 1 && llvm::any_of(op->getOperands(), [&](mlir::Value x) {
                 return varying.contains(x);
               })) {
      varying.insert(op->getResult(0));
      bool wide = !ranges.of(op->getResult(0)).fits32();
      if (mlir::isa<ir::RootOp>(op))
        cost.instructions += 10;
      else if (!mlir::isa<ir::AssumeOp>(op))
        cost.instructions += wide && !machine.hasInt64() ? 5 : 1;
    }
  });
  return cost;
}

std::string keyOf(const Machine &machine) {
  Machine::Team team = machine.team();
  if (!machine.hasMatrices())
    return machine.target.packedDot ? "dot" : "scalar";
  return "matrix " + std::to_string(team.sites) + "x" + std::to_string(team.columns) + "x" +
         std::to_string(team.depth) + " subgroup=" + std::to_string(team.threads) +
         (machine.knownLanes ? " lanes" : "");
}

/// As many columns as make one 16-byte access, unless the body is long.
Spread spreadOf(ir::KernelOp kernel, const Machine &machine) {
  constexpr int64_t kShortBody = 24;
  Columns columns = columnsOf(kernel);
  RegionCost cost = costOf(kernel.getBody(), machine);
  bool straight = llvm::none_of(kernel.getBody().front(),
                                [](mlir::Operation &op) { return op.getNumRegions() > 0; });
  int64_t run = 4;
  if (straight && cost.instructions <= kShortBody && kernel.getStage() == ir::stage::kCompute &&
      columns.channels % 16 == 0)
    run =
        std::clamp<int64_t>(16 / std::max({cost.bytesRead, cost.bytesWritten, int64_t(1)}), 4, 16);
  return {std::min<int64_t>(int64_t(std::bit_floor(uint64_t(run))), columns.period)};
}

class Chooser {
public:
  Chooser(ir::ProgramOp op, Machine machine, llvm::ArrayRef<TunedTile> entries)
      : program(op), machine(std::move(machine)) {
    std::string key = keyOf(this->machine);
    for (const TunedTile &entry : entries)
      if (entry.machine == key)
        table[entry.layer].push_back(entry);
  }

  Layer layerOf(ir::KernelOp kernel) const {
    return {contractionOf(kernel), columnsOf(kernel), costOf(kernel.getLoader(), machine),
            costOf(kernel.getBody(), machine)};
  }

  /// Gives `kernel` its `rank`-th most promising tile, and names the entry that it would be.
  void chooseCandidate(ir::KernelOp kernel, int rank,
                       const llvm::DenseMap<mlir::Value, int64_t> &sizes) {
    Layer layer = layerOf(kernel);
    int64_t sites =
        std::max<int64_t>(1, ceilDivide(sizes.lookup(kernel.getHeight()), layer.columns.down) *
                                 ceilDivide(sizes.lookup(kernel.getWidth()), layer.columns.across));
    std::vector<Candidate> candidates = candidatesFor(layer, machine, {sites});
    // Near relatives of a better tile are marked down, so that a short list tries different
    // designs.
    std::map<std::array<int64_t, 3>, int> relatives;
    auto byCycles = [](const Candidate &a, const Candidate &b) {
      return std::tie(a.cycles, a.tile) < std::tie(b.cycles, b.tile);
    };
    std::ranges::sort(candidates, byCycles);
    for (Candidate &each : candidates)
      each.cycles[0] *= std::pow(
          1.07, relatives[{each.tile.rows, each.tile.fragments, each.tile.persistent != 0}]++);
    std::ranges::sort(candidates, byCycles);
    // What a table already has for this size is tried too, so that tuning never loses it.
    if (std::map<int64_t, Tile> tuned = tunedTilesFor(layer); tuned.contains(sites))
      candidates.insert(candidates.begin(), {tuned[sites], {}});
    Tile tile = candidates[rank % candidates.size()].tile;
    kernel.setPlanAttr(toAttribute(kernel.getContext(), tile));
    kernel.setLabel(withTile(kernel.getLabel(), {keyOf(machine), layer.key(), sites, tile.text()}));
  }

  void choose(ir::KernelOp kernel) {
    Sizes &sizes = program.sizes;
    Layer layer = layerOf(kernel);
    Term sites = ceilDivide(sizes.wrap(kernel.getHeight()), layer.columns.down) *
                 ceilDivide(sizes.wrap(kernel.getWidth()), layer.columns.across);
    std::map<int64_t, Tile> tiles = tilesFor(kernel, layer, sites.range().hull().hi);
    kernel->setAttr(attr::kLayer, sizes.builder().getI64IntegerAttr(layers++));

    // Each tile serves up to halfway, by ratio, to the next one's size.
    Term zero = sizes.literal(0), one = sizes.literal(1), started = one;
    for (auto entry = tiles.begin(); entry != tiles.end(); ++entry) {
      auto next = std::next(entry);
      if (next != tiles.end() && next->second == entry->second)
        continue;
      Term ended = zero;
      if (next != tiles.end()) {
        auto boundary = int64_t(std::sqrt(double(entry->first) * double(next->first)));
        ended = sizes.clamp(sites * kModelComputeUnits - computeUnits() * boundary, zero, one);
      }
      Term active = std::exchange(started, ended) - ended;
      if (active.range().constant() == 0) // no decode has such a size
        continue;
      bool isLast = ended.range().constant() == 0;
      auto copy =
          isLast ? kernel : mlir::cast<ir::KernelOp>(mlir::OpBuilder(kernel).clone(*kernel));
      if (!mlir::isa<ir::KernelOp>(copy->getPrevNode()))
        sizes.builder().setInsertionPoint(copy);
      copy.setPlanAttr(toAttribute(kernel.getContext(), entry->second));
      if (!active.range().isKnown())
        copy.getActiveMutable().assign(active.value);
      if (isLast)
        break;
    }
  }

private:
  Term computeUnits() {
    if (!units.value)
      units = program.sizes.size("units", 0, {1, 1 << 20});
    return units;
  }

  /// By the count of sites that each is meant for.
  std::map<int64_t, Tile> tunedTilesFor(const Layer &layer) const {
    std::map<int64_t, Tile> tiles;
    if (auto entries = table.find(layer.key()); entries != table.end())
      for (const TunedTile &entry : entries->second)
        if (std::optional<Tile> tile = Tile::parse(entry.tile);
            tile && Tiling(layer.sum, layer.columns, *tile, machine).objection().empty())
          tiles.emplace(entry.sites, *tile);
    return tiles;
  }

  /// In a large program one tile, which is chosen once for all the layers that are alike.
  std::map<int64_t, Tile> tilesFor(ir::KernelOp kernel, const Layer &layer, int64_t mostSites) {
    if (!isLarge(program.op))
      return tilesFor(layer, mostSites);
    mostSites = std::min(mostSites, kTypicalSites);
    auto [known, fresh] = onlyTiles.try_emplace({kernel.getContractionAttr().getAsOpaquePointer(),
                                                 kernel.getColumnsAttr().getAsOpaquePointer(),
                                                 layer.key(), mostSites});
    if (fresh) {
      std::map<int64_t, Tile> tiles = tilesFor(layer, mostSites);
      auto above = tiles.lower_bound(mostSites);
      known->second = (above == tiles.end() ? std::prev(above) : above)->second;
    }
    return {{mostSites, known->second}};
  }

  /// As `tunedTilesFor`, with the model's choices for the sizes that no entry is near.
  std::map<int64_t, Tile> tilesFor(const Layer &layer, int64_t mostSites) {
    std::map<int64_t, Tile> tiles = tunedTilesFor(layer);

    std::vector<int64_t> sites;
    for (int64_t count : kModelSites) {
      auto near = [&](auto &tuned) {
        return tuned.first < 3 * count && (count < 3 * tuned.first || tuned.first >= 100000);
      };
      if ((count <= 2 * mostSites || count == kModelSites[0]) && llvm::none_of(tiles, near))
        sites.push_back(count);
    }
    if (sites.empty())
      return tiles;
    std::vector<Candidate> candidates = candidatesFor(layer, machine, sites);
    const Candidate *kept = nullptr;
    for (size_t index = sites.size(); index-- > 0;) {
      const Candidate &best = *std::ranges::min_element(
          candidates, {}, [&](const Candidate &each) { return each.cycles[index]; });
      if (!kept || kept->cycles[index] > kWorthACopy * best.cycles[index])
        kept = &best;
      tiles.emplace(sites[index], kept->tile);
    }
    return tiles;
  }

  Program program;
  Machine machine;
  std::map<std::string, std::vector<TunedTile>> table; ///< This machine's entries, by layer.
  std::map<std::tuple<const void *, const void *, std::string, int64_t>, Tile> onlyTiles;
  Term units;
  int64_t layers = 0;
};

struct ChooseTiles : impl::ChooseTilesBase<ChooseTiles> {
  using Base::Base;

  void runOnOperation() override {
    Machine machine = machineOf(getOperation());
    std::vector<TunedTile> entries;
    for (std::string_view text : {std::string_view(table), kShippedTiles}) {
      Result<std::vector<TunedTile>> parsed = parseTileTable(text);
      if (!parsed) {
        mlir::emitError(getOperation().getLoc(), parsed.failure().message);
        return signalPassFailure();
      }
      llvm::append_range(entries, *parsed);
    }
    for (ir::ProgramOp program : getOperation().getOps<ir::ProgramOp>()) {
      Chooser chooser(program, machine, entries);
      llvm::DenseMap<mlir::Value, int64_t> sizes = sizesAt(program, height, width);
      for (ir::KernelOp kernel : llvm::to_vector(program.getOps<ir::KernelOp>())) {
        if (kernel.getPlan())
          continue;
        if (machine.target.backend == Target::Backend::Cpu)
          kernel.setPlanAttr(planForCpu(kernel, machine));
        else if (!kernel.getContraction())
          kernel.setPlanAttr(toAttribute(&getContext(), spreadOf(kernel, machine)));
        else if (candidate >= 0)
          chooser.chooseCandidate(kernel, candidate, sizes);
        else
          chooser.choose(kernel);
      }
    }
  }
};

} // namespace
} // namespace waiops::lowering
