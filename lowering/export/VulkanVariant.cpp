#include "lowering/export/VulkanVariant.h"

#include "lowering/export/VariantBuilder.h"
#include "lowering/kernels/spirv/Kernels.h"
#include "lowering/kernels/spirv/Validation.h"
#include "lowering/plan/Attributes.h"
#include "lowering/region/Steps.h"

namespace waiops::lowering {
namespace {

/// What a thread spends on finding its position.
constexpr int64_t kStartingSteps = 32;
/// What it spends on placing an element of the halo, beside the loader's own.
constexpr int64_t kPlacingSteps = 2;

void countPlainWork(fb::DispatchT &dispatch, ir::KernelOp kernel) {
  auto plan = fromAttribute<Spread>(kernel.getPlanAttr());
  dispatch.workgroup_threads = uint32_t(plan.threads);
  dispatch.workgroup_steps =
      plan.threads * (kStartingSteps + plan.run * stepsOf(kernel.getBody().front()));
}

void countTiledWork(fb::DispatchT &dispatch, ir::KernelOp kernel, const Tiling &tiling) {
  const Tile &tile = tiling.tile;
  if (tile.persistent != 0) // the fewer its workgroups, the more each does
    return;
  int64_t sites = tiling.siteRows() * tiling.team.sites;
  int64_t results = sites * tiling.blockUnits() * tiling.unitColumns();
  int64_t halos = tile.stages == 1 ? 1 : tile.stages * tile.passes;
  int64_t loaded =
      halos * tiling.haloRows.extent * tiling.haloColumns.extent * tiling.stageQuads() * 16;
  dispatch.workgroup_threads = uint32_t(tiling.threads());
  dispatch.workgroup_rows = uint32_t(tiling.siteRows());
  dispatch.workgroup_steps = tiling.threads() * kStartingSteps +
                             loaded * (kPlacingSteps + stepsOf(kernel.getLoader().front())) +
                             results * stepsOf(kernel.getBody().front());
  dispatch.workgroup_multiply_adds =
      sites * tiling.blockUnits() * tiling.unitQuads() * 16 * tiling.sum.activation.bytes;
}

class Exporter : VariantBuilder {
public:
  using VariantBuilder::VariantBuilder;

  Result<fb::VariantT> run() {
    for (ir::KernelOp kernel : kernelsInOrder())
      WAIOPS_TRY(emit(kernel));
    if (machine.knownLanes) {
      WAIOPS_ASSIGN(spirv::LaneProbe probe, spirv::emitLaneProbe(program.getContext(), machine));
      variant.probe = std::make_unique<fb::ProbeT>();
      variant.probe->kernel = addKernel(probe.code, machine.target.subgroupSize);
      variant.probe->expected = probe.expected;
    }
    for (const auto &kernel : variant.kernels)
      WAIOPS_TRY(spirv::validate(kernel->code));
    return std::move(variant);
  }

private:
  uint32_t addKernel(const std::vector<uint32_t> &code, uint32_t subgroupSize) {
    auto [entry, fresh] = kernels.try_emplace(code, uint32_t(variant.kernels.size()));
    if (fresh) {
      fb::KernelT &kernel = *variant.kernels.emplace_back(std::make_unique<fb::KernelT>());
      kernel.code = code;
      kernel.subgroup_size = subgroupSize;
    }
    return entry->second;
  }

  Status emit(ir::KernelOp kernel) {
    WAIOPS_ASSIGN(spirv::EmittedKernel emitted, kernel.getContraction()
                                                    ? spirv::emitTiledKernel(kernel, machine)
                                                    : spirv::emitPlainKernel(kernel, machine));
    WAIOPS_ASSIGN(fb::DispatchT * dispatch, addDispatch(kernel, emitted.layout, emitted.constants));
    dispatch->kernel = addKernel(emitted.code, emitted.subgroupSize);
    dispatch->workgroups = workgroupsOf(kernel).index;
    if (kernel.getContraction())
      countTiledWork(*dispatch, kernel, tilingOf(kernel, machine));
    else
      countPlainWork(*dispatch, kernel);
    return ok();
  }

  Expression workgroupsOf(ir::KernelOp kernel) {
    Expression rows = siteRows(kernel), width = siteColumns(kernel), workgroups = zero;
    if (!kernel.getContraction()) {
      auto plan = fromAttribute<Spread>(kernel.getPlanAttr());
      workgroups =
          ceilDivide(rows * width * ceilDivide(columnsOf(kernel).channels, plan.run), plan.threads);
    } else {
      Tiling tiling = tilingOf(kernel, machine);
      Expression tiles = ceilDivide(rows, tiling.siteRows()) * ceilDivide(width, tiling.team.sites);
      if (tiling.tile.persistent != 0)
        tiles = min(tiles, max(sizes.computeUnits() * tiling.tile.persistent / tiling.blocks(),
                               sizes.constant(1)));
      workgroups = tiles * tiling.blocks();
    }
    return kernel.getActive() ? workgroups * sizes.of(kernel.getActive()) : workgroups;
  }

  std::map<std::vector<uint32_t>, uint32_t> kernels;
};

} // namespace

Result<fb::VariantT> exportVulkanVariant(ir::ProgramOp program, const Machine &machine,
                                         const PackedGraph &source) {
  return Exporter(program, machine, source).run();
}

} // namespace waiops::lowering
