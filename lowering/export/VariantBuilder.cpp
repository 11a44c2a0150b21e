#include "lowering/export/VariantBuilder.h"

#include "lowering/plan/Attributes.h"
#include "runtime/core/Bundle.h"

#include <llvm/ADT/StringSwitch.h>

namespace waiops::lowering {
namespace {

constexpr uint32_t kConstants = 0, kSource = 1;

fb::Stage stageOf(ir::KernelOp kernel) {
  return llvm::StringSwitch<fb::Stage>(kernel.getStage())
      .Case(ir::stage::kInitialise, fb::Stage::Initialise)
      .Case(ir::stage::kImport, fb::Stage::Import)
      .Case(ir::stage::kCompute, fb::Stage::Compute)
      .Default(fb::Stage::Export);
}

/// Of 8-bit limbs, padding aside.
int64_t productsAtSite(ir::KernelOp kernel) {
  Contraction sum = contractionOf(kernel);
  Columns columns = columnsOf(kernel);
  int64_t taps = llvm::sum_of(sum.rows.count) * llvm::sum_of(sum.columns.count);
  int64_t sharing = columns.phases() / (sum.rows.phases() * sum.columns.phases());
  return taps * sharing * columns.channels * sum.span * sum.planes() * sum.activation.bytes;
}

} // namespace

VariantBuilder::VariantBuilder(ir::ProgramOp program, const Machine &machine,
                               const PackedGraph &source)
    : program(program), machine(machine), sizes(variant.expressions, *program.getBody()),
      zero(sizes.constant(0)), source(source) {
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
  }
  HeldTensors held(kernelsInOrder(), buffers);
  for (ir::PortOp port : program.getOps<ir::PortOp>())
    addPort(port, held);
}

std::vector<ir::KernelOp> VariantBuilder::kernelsInOrder() {
  std::vector<ir::KernelOp> kernels;
  for (fb::Stage stage : fb::EnumValuesStage())
    for (ir::KernelOp kernel : program.getOps<ir::KernelOp>())
      if (stageOf(kernel) == stage)
        kernels.push_back(kernel);
  return kernels;
}

Expression VariantBuilder::siteRows(ir::KernelOp kernel) {
  return ceilDivide(sizes.of(kernel.getHeight()), columnsOf(kernel).down);
}

Expression VariantBuilder::siteColumns(ir::KernelOp kernel) {
  return ceilDivide(sizes.of(kernel.getWidth()), columnsOf(kernel).across);
}

uint32_t VariantBuilder::addBuffer(fb::BufferKind kind) {
  fb::BufferT &buffer = *variant.buffers.emplace_back(std::make_unique<fb::BufferT>());
  buffer.kind = kind;
  buffer.bytes = buffer.edge_bytes = zero.index;
  return uint32_t(variant.buffers.size() - 1);
}

Expression VariantBuilder::bytesOf(ir::BufferOp buffer) {
  return sizes.of(buffer.getHeight()) * sizes.of(buffer.getWidth()) * buffer.pixelBytes();
}

void VariantBuilder::place(ir::BufferOp op) {
  llvm::StringRef role = op.getRole();
  auto [slot, fresh] =
      slots.try_emplace(op.getSlot() ? int64_t(*op.getSlot()) : -1 - int64_t(buffers.size()));
  if (fresh)
    slot->second =
        addBuffer(role == ir::role::kResident ? fb::BufferKind::Resident : fb::BufferKind::Working);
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
  if (role != ir::role::kWorking && role != ir::role::kResident)
    grow(buffer.edge_bytes);
}

void VariantBuilder::addPort(ir::PortOp op, const HeldTensors &held) {
  ir::BufferOp buffer = ir::bufferOf(op.getBuffer());
  auto &ports = op.getDirection() == "input" ? variant.inputs : variant.outputs;
  fb::PortT &port = *ports.emplace_back(std::make_unique<fb::PortT>());
  port.buffer = buffers.at(buffer);
  port.element_bytes = uint8_t(buffer.elementBytes());
  port.offset = int64_t(buffer.getOffset());
  port.held = held.describe(op);
}

/// Gives where they start, in quads.
int64_t VariantBuilder::addConstants(const std::vector<int32_t> &words) {
  auto [entry, fresh] = pools.try_emplace(words, words.empty() ? 0 : variant.constants.size() / 16);
  const auto *bytes = reinterpret_cast<const uint8_t *>(words.data());
  if (fresh)
    variant.constants.insert(variant.constants.end(), bytes, bytes + 4 * words.size());
  return entry->second;
}

Result<fb::DispatchT *> VariantBuilder::addDispatch(ir::KernelOp kernel, const Layout &layout,
                                                    const std::vector<int32_t> &constants) {
  if (size_t(layout.bindings()) > kMaxBindings || size_t(layout.parameters()) > kMaxParameters)
    return Failure{Code::Internal, "a kernel has more arguments than a dispatch can pass"};

  fb::DispatchT &dispatch = *variant.dispatches.emplace_back(std::make_unique<fb::DispatchT>());
  dispatch.name = kernel.getLabel();
  dispatch.stage = stageOf(kernel);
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
  Expression rows = siteRows(kernel);
  dispatch.parameters = {zero.index, rows.index, sizes.constant(addConstants(constants)).index};
  dispatch.parameters.resize(layout.firstSizeParameter(), zero.index);
  for (Layout::Size size : layout.sizes)
    dispatch.parameters.push_back(
        (sizes.of(size.value) / (size.high ? int64_t(1) << 32 : 1)).index);
  for (llvm::StringRef list : layout.lists)
    dispatch.parameters.push_back(sizes.constant(int64_t(source.offsetBytes.at(list.str()))).index);

  dispatch.multiply_adds =
      (kernel.getContraction() ? rows * siteColumns(kernel) * productsAtSite(kernel) : zero).index;
  return &dispatch;
}

} // namespace waiops::lowering
