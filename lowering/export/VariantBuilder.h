// What the variants of every back end have: buffers, ports, limits and dispatches. Internal.
#pragma once

#include "dialect/graph/Graph.h"
#include "lowering/export/Expressions.h"
#include "lowering/export/HeldTensors.h"
#include "lowering/plan/Machine.h"
#include "lowering/region/Layout.h"

namespace waiops::lowering {

class VariantBuilder {
public:
  VariantBuilder(ir::ProgramOp program, const Machine &machine, const PackedGraph &source);

protected:
  std::vector<ir::KernelOp> kernelsInOrder();
  /// Leaves the dispatch's `kernel` and `workgroups` to the back end.
  Result<fb::DispatchT *> addDispatch(ir::KernelOp kernel, const Layout &layout,
                                      const std::vector<int32_t> &constants);
  Expression siteRows(ir::KernelOp kernel);
  Expression siteColumns(ir::KernelOp kernel);

  ir::ProgramOp program;
  const Machine &machine;
  fb::VariantT variant;
  Expressions sizes;
  Expression zero;

private:
  uint32_t addBuffer(fb::BufferKind kind);
  Expression bytesOf(ir::BufferOp buffer);
  void place(ir::BufferOp op);
  void addPort(ir::PortOp op, const HeldTensors &held);
  int64_t addConstants(const std::vector<int32_t> &words);

  const PackedGraph &source;
  std::map<int64_t, uint32_t> slots;
  llvm::DenseMap<mlir::Value, uint32_t> buffers;
  std::map<std::vector<int32_t>, int64_t> pools;
};

} // namespace waiops::lowering
