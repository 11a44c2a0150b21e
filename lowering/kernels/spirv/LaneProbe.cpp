#include "lowering/kernels/spirv/Kernels.h"

namespace waiops::lowering::spirv {

Result<LaneProbe> emitLaneProbe(mlir::MLIRContext *context, const Machine &machine) {
  constexpr int64_t kLanes = 32, kElements = 8, kSide = 16, kQuads = kSide * kSide / 4;
  Emitter e(context, {.threads = kLanes,
                      .readOnly = {false},
                      .sharedQuads = kQuads,
                      .matrix = machine.target.matrix});

  // A matrix whose elements are their own indices; each lane writes out those that it holds.
  for (int64_t first = 0; first < kQuads; first += kLanes) {
    Word index = (e.lane() + first) * 4;
    e.storeShared(e.lane() + first, e.vector({index, index + 1, index + 2, index + 3}));
  }
  e.workgroupBarrier();
  Word indices = e.loadMatrix(MatrixUse::Sums, e.word(0), kSide / 4);
  for (int64_t element = 0; element < kElements; ++element) {
    Word at = e.lane() * kElements + element;
    e.store(0, at, e.elementOf(indices, element));
  }

  LaneProbe probe;
  WAIOPS_ASSIGN(probe.code, e.finish());
  for (int64_t lane = 0; lane < kLanes; ++lane)
    for (int64_t element = 0; element < kElements; ++element) {
      MatrixPlace place = ownerOf(lane, element);
      probe.expected.push_back(uint32_t(place.row * kSide + place.column));
    }
  return probe;
}

} // namespace waiops::lowering::spirv
