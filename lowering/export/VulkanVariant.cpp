#include "lowering/export/VulkanVariant.h"

#include "lowering/export/VariantBuilder.h"
#include "lowering/kernels/spirv/Kernels.h"
#include "lowering/kernels/spirv/Validation.h"
#include "lowering/plan/Attributes.h"

namespace waiops::lowering {
namespace {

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
