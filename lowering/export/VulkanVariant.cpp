#include "lowering/export/VulkanVariant.h"

#include "lowering/export/Expressions.h"
#include "lowering/kernels/spirv/Kernels.h"
#include "lowering/plan/Attributes.h"
#include "runtime/core/Bundle.h"

#include <llvm/ADT/StringSwitch.h>

namespace waiops::lowering {
namespace {

fb::Stage stageOf(ir::KernelOp kernel) {
  return llvm::StringSwitch<fb::Stage>(kernel.getStage())
      .Case(ir::stage::kInitialise, fb::Stage::Initialise)
      .Case(ir::stage::kImport, fb::Stage::Import)
      .Case(ir::stage::kCompute, fb::Stage::Compute)
      .Default(fb::Stage::Export);
}

class Exporter {
public:
  Exporter(ir::ProgramOp program, const Machine &machine, const PackedGraph &source)
      : program(program), machine(machine), source(source),
        sizes(variant.expressions, *program.getBody()), zero(sizes.constant(0)) {}

  Result<fb::VariantT> run() {
    variant.name = machine.target.name + (machine.knownLanes ? "+lanes" : "");
    variant.target = toJson(machine.target);
    variant.constants.resize(16);
    addBuffer(fb::BufferKind::Constants);
    addBuffer(fb::BufferKind::Source);
    for (mlir::Operation &op : *program.getBody()) {
      if (auto buffer = mlir::dyn_cast<ir::BufferOp>(op))
        place(buffer);
      else if (auto limit = mlir::dyn_cast<ir::LimitOp>(op))
        variant.limits.emplace_back(int64_t(limit.getMost()), sizes.of(limit.getSize()).index);
      else if (auto port = mlir::dyn_cast<ir::PortOp>(op))
        addPort(port);
    }
    for (fb::Stage stage : fb::EnumValuesStage())
      for (ir::KernelOp kernel : program.getOps<ir::KernelOp>())
        if (stageOf(kernel) == stage)
          WAIOPS_TRY(addDispatch(kernel));
    if (machine.knownLanes) {
      WAIOPS_ASSIGN(spirv::LaneProbe probe, spirv::emitLaneProbe(program.getContext(), machine));
      variant.probe = std::make_unique<fb::ProbeT>();
      variant.probe->kernel = addKernel(probe.code, machine.target.subgroupSize);
      variant.probe->expected = probe.expected;
    }
    return std::move(variant);
  }

private:
  static constexpr uint32_t kConstants = 0, kSource = 1;

  uint32_t addBuffer(fb::BufferKind kind) {
    fb::BufferT &buffer = *variant.buffers.emplace_back(std::make_unique<fb::BufferT>());
    buffer.kind = kind;
    buffer.bytes = buffer.edge_bytes = zero.index;
    return uint32_t(variant.buffers.size() - 1);
  }

  Expression bytesOf(ir::BufferOp buffer) {
    return sizes.of(buffer.getHeight()) * sizes.of(buffer.getWidth()) * buffer.pixelBytes();
  }

  void place(ir::BufferOp op) {
    llvm::StringRef role = op.getRole();
    auto [slot, fresh] =
        slots.try_emplace(op.getSlot() ? int64_t(*op.getSlot()) : -1 - int64_t(buffers.size()));
    if (fresh)
      slot->second = addBuffer(role == ir::role::kResident ? fb::BufferKind::Resident
                                                           : fb::BufferKind::Working);
    buffers[op] = slot->second;

    fb::BufferT &buffer = *variant.buffers[slot->second];
    auto grow = [&](uint32_t &bytes) {
      bytes = (bytes == zero.index ? bytesOf(op) : max({&sizes, bytes}, bytesOf(op))).index;
    };
    grow(buffer.bytes);
    if (role == ir::role::kTransfer)
      buffer.kind = fb::BufferKind::Transfer;
    buffer.holds_input = buffer.holds_input || role == ir::role::kInput;
    buffer.holds_output = buffer.holds_output || role == ir::role::kOutput;
    if (role == ir::role::kInput || role == ir::role::kOutput)
      grow(buffer.edge_bytes);
  }

  void addPort(ir::PortOp op) {
    ir::BufferOp buffer = ir::bufferOf(op.getBuffer());
    auto &ports = op.getDirection() == "input" ? variant.inputs : variant.outputs;
    fb::PortT &port = *ports.emplace_back(std::make_unique<fb::PortT>());
    port.buffer = buffers.at(buffer);
    port.element_bytes = uint8_t(buffer.elementBytes());
    port.offset = int64_t(buffer.getOffset());
  }

  uint32_t addKernel(const std::vector<uint32_t> &code, uint32_t subgroupSize) {
    auto [entry, fresh] = kernels.try_emplace(code, uint32_t(variant.kernels.size()));
    if (fresh) {
      fb::KernelT &kernel = *variant.kernels.emplace_back(std::make_unique<fb::KernelT>());
      kernel.code = code;
      kernel.subgroup_size = subgroupSize;
    }
    return entry->second;
  }

  /// Gives where they start, in quads.
  int64_t addConstants(const std::vector<int32_t> &words) {
    auto [entry, fresh] =
        pools.try_emplace(words, words.empty() ? 0 : variant.constants.size() / 16);
    const auto *bytes = reinterpret_cast<const uint8_t *>(words.data());
    if (fresh)
      variant.constants.insert(variant.constants.end(), bytes, bytes + 4 * words.size());
    return entry->second;
  }

  Status addDispatch(ir::KernelOp kernel) {
    WAIOPS_ASSIGN(spirv::EmittedKernel emitted, kernel.getContraction()
                                                    ? spirv::emitTiledKernel(kernel, machine)
                                                    : spirv::emitPlainKernel(kernel));
    const spirv::Layout &layout = emitted.layout;
    if (size_t(layout.bindings()) > kMaxBindings || size_t(layout.parameters()) > kMaxParameters)
      return Failure{Code::Internal, "a kernel has more arguments than a dispatch can pass"};

    fb::DispatchT &dispatch = *variant.dispatches.emplace_back(std::make_unique<fb::DispatchT>());
    dispatch.name = kernel.getLabel();
    dispatch.stage = stageOf(kernel);
    dispatch.kernel = addKernel(emitted.code, emitted.subgroupSize);
    dispatch.bindings.emplace_back(kConstants, false);
    Expression moved = zero;
    for (auto [buffer, written] : llvm::zip(layout.buffers, layout.written)) {
      dispatch.bindings.emplace_back(buffers.at(buffer), written);
      moved = moved + bytesOf(ir::bufferOf(buffer));
    }
    if (!layout.lists.empty())
      dispatch.bindings.emplace_back(kSource, false);
    dispatch.bytes_moved = moved.index;

    // The whole plane is one window, and each tensor starts its buffer.
    Columns columns = columnsOf(kernel);
    Expression rows = ceilDivide(sizes.of(kernel.getHeight()), columns.down);
    dispatch.parameters = {zero.index, rows.index,
                           sizes.constant(addConstants(emitted.constants)).index};
    dispatch.parameters.resize(2 + layout.bindings(), zero.index);
    for (spirv::Layout::Size size : layout.sizes)
      dispatch.parameters.push_back(
          (sizes.of(size.value) / (size.high ? int64_t(1) << 32 : 1)).index);
    for (llvm::StringRef list : layout.lists)
      dispatch.parameters.push_back(
          sizes.constant(int64_t(source.offsetBytes.at(list.str()))).index);

    countWork(dispatch, kernel, rows, ceilDivide(sizes.of(kernel.getWidth()), columns.across));
    return ok();
  }

  void countWork(fb::DispatchT &dispatch, ir::KernelOp kernel, Expression rows, Expression width) {
    Expression workgroups = zero;
    dispatch.multiply_adds = zero.index;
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
      dispatch.multiply_adds = (rows * width * productsAtSite(tiling)).index;
    }
    dispatch.workgroups =
        (kernel.getActive() ? workgroups * sizes.of(kernel.getActive()) : workgroups).index;
  }

  /// Of 8-bit limbs, padding aside.
  static int64_t productsAtSite(const Tiling &tiling) {
    const Contraction &sum = tiling.sum;
    int64_t taps = llvm::sum_of(sum.rows.count) * llvm::sum_of(sum.columns.count);
    int64_t sharing = tiling.columns.phases() / (sum.rows.phases() * sum.columns.phases());
    return taps * sharing * tiling.columns.channels * sum.span * sum.planes() *
           sum.activation.bytes;
  }

  ir::ProgramOp program;
  const Machine &machine;
  const PackedGraph &source;
  fb::VariantT variant;
  Expressions sizes;
  Expression zero;
  std::map<int64_t, uint32_t> slots;
  llvm::DenseMap<mlir::Value, uint32_t> buffers;
  std::map<std::vector<uint32_t>, uint32_t> kernels;
  std::map<std::vector<int32_t>, int64_t> pools;
};

} // namespace

Result<fb::VariantT> exportVulkanVariant(ir::ProgramOp program, const Machine &machine,
                                         const PackedGraph &source) {
  return Exporter(program, machine, source).run();
}

} // namespace waiops::lowering
