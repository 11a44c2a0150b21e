// waiops-reuse-buffers: buffers that are never live together share a slot.
//
// Sizes come with each decode, so the choice among free slots goes by what the buffers would take
// at one typical size. Any choice is correct: a slot is as large as its largest buffer.

#include "lowering/passes/Passes.h"
#include "lowering/program/Program.h"

#include <map>

namespace waiops::lowering {

#define GEN_PASS_DEF_REUSEBUFFERS
#include "lowering/passes/Passes.h.inc"

namespace {

constexpr int64_t kTypicalSide = 256;

/// From the first kernel that needs a buffer to the last, counting kernels in order.
struct Life {
  ir::BufferOp buffer;
  int64_t first = INT64_MAX, last = -1;

  void include(int64_t time) { first = std::min(first, time), last = std::max(last, time); }
};

/// By their first kernel.
std::multimap<int64_t, Life> livesOf(ir::ProgramOp program) {
  llvm::DenseMap<mlir::Operation *, int64_t> times;
  int64_t end = 0, lastCompute = 0;
  for (ir::KernelOp kernel : program.getOps<ir::KernelOp>()) {
    times[kernel] = ++end;
    if (kernel.getStage() != ir::stage::kExport)
      lastCompute = end;
  }
  std::multimap<int64_t, Life> lives;
  for (ir::BufferOp buffer : program.getOps<ir::BufferOp>()) {
    if (buffer.getRole() == ir::role::kResident)
      continue;
    Life life{buffer};
    for (mlir::Operation *user : buffer->getUsers())
      if (auto port = mlir::dyn_cast<ir::PortOp>(user))
        life.include(port.getDirection() == "input" ? 0 : end + 1);
      else
        life.include(times.lookup(program.getBody()->findAncestorOpInBlock(*user)));
    // An input stays whole, so that it can be decoded again, or belong to another model.
    if (buffer.getRole() == ir::role::kInput)
      life.include(lastCompute);
    lives.emplace(life.first, life);
  }
  return lives;
}

void assignSlots(ir::ProgramOp program) {
  llvm::DenseMap<mlir::Value, int64_t> sizes = sizesAt(program, kTypicalSide, kTypicalSide);
  std::vector<int64_t> slotBytes;
  std::multimap<int64_t, int64_t> freeBySize, busyUntil;
  for (auto [first, life] : livesOf(program)) {
    for (; !busyUntil.empty() && busyUntil.begin()->first < first;
         busyUntil.erase(busyUntil.begin()))
      freeBySize.emplace(slotBytes[busyUntil.begin()->second], busyUntil.begin()->second);

    // The smallest that is large enough, or else the largest, which grows least.
    int64_t bytes = sizes.lookup(life.buffer), slot = int64_t(slotBytes.size());
    if (freeBySize.empty() || life.buffer.getRole() == ir::role::kInput) {
      slotBytes.push_back(0);
    } else {
      auto best = freeBySize.lower_bound(std::min(bytes, freeBySize.rbegin()->first));
      slot = best->second;
      freeBySize.erase(best);
    }
    slotBytes[slot] = std::max(slotBytes[slot], bytes);
    busyUntil.emplace(life.last, slot);
    life.buffer.setSlot(slot);
  }
}

struct ReuseBuffers : impl::ReuseBuffersBase<ReuseBuffers> {
  void runOnOperation() override {
    for (ir::ProgramOp program : getOperation().getOps<ir::ProgramOp>())
      assignSlots(program);
  }
};

} // namespace
} // namespace waiops::lowering
