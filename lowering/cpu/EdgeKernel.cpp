#include "lowering/cpu/EdgeKernel.h"

namespace waiops::lowering::cpu {
namespace {

/// Each round interleaves the first half of the rows with the second, which rotates the bits of an
/// element's place by one.
Values transpose(Emitter &e, Values rows) {
  auto side = int64_t(rows.size());
  for (int64_t done = 1; done < side; done *= 2) {
    Values next;
    for (int64_t row = 0; row < side; ++row) {
      llvm::SmallVector<int64_t> mask;
      for (int64_t lane = 0; lane < side; ++lane)
        mask.push_back(lane % 2 * side + row % 2 * side / 2 + lane / 2);
      next.push_back(e.shuffle(rows[row / 2], rows[row / 2 + side / 2], mask));
    }
    rows = next;
  }
  return rows;
}

} // namespace

std::optional<Edge> Edge::of(ir::KernelOp kernel) {
  bool imports = kernel.getStage() == ir::stage::kImport;
  mlir::Region &body = kernel.getBody();
  if ((!imports && kernel.getStage() != ir::stage::kExport) || body.getOps<ir::ReadOp>().empty() ||
      !body.getOps<ir::RaiseOp>().empty())
    return std::nullopt;
  ir::BufferOp from = ir::bufferOf((*body.getOps<ir::ReadOp>().begin()).getBuffer());
  ir::BufferOp to = ir::bufferOf((*body.getOps<ir::WriteOp>().begin()).getBuffer());
  if (from.elementBytes() != to.elementBytes() || from.getOffset() != to.getOffset())
    return std::nullopt;
  return imports ? Edge{from, to, true} : Edge{to, from, false};
}

void emitEdgeKernel(Arguments &arguments, Edge edge) {
  Emitter &e = arguments.e;
  int64_t bytes = edge.tensor.elementBytes(), channels = int64_t(edge.tensor.getChannels());
  auto bits = unsigned(8 * bytes);
  // An export's one row is the whole tensor.
  Lanes width = arguments.size(edge.tensor.getWidth());
  Lanes plane = arguments.size(edge.tensor.getHeight()) * width;
  Lanes begin = edge.imports ? arguments.firstRow() * width : e.number(0);
  Lanes limit = edge.imports ? arguments.endRow() * width : plane;
  begin = begin + e.workgroup() * Edge::kPixels;
  Lanes end = begin + e.min(limit - begin, Edge::kPixels);

  auto placeOf = [&](bool inPort, Lanes channel, Lanes pixel) {
    if (inPort)
      return arguments.start(edge.port).at(channel * plane + pixel, bytes);
    return arguments.start(edge.tensor).at(pixel, edge.tensor.pixelBytes()).at(channel, bytes);
  };

  int64_t side = 16 / bytes, wholeChannels = channels / side * side;
  Lanes squares = (end - begin) / side;
  if (wholeChannels > 0)
    e.loop(wholeChannels / side, [&](Lanes down) {
      e.loop(squares, [&](Lanes across) {
        Lanes channel = down * side, pixel = begin + across * side;
        auto rowOf = [&](bool inPort, int64_t row) {
          Address corner = placeOf(inPort, channel, pixel);
          return inPort ? corner.at(plane, row * bytes) : corner + row * edge.tensor.pixelBytes();
        };
        Values rows;
        for (int64_t row = 0; row < side; ++row)
          rows.push_back(e.load(rowOf(edge.imports, row), bits, side));
        rows = transpose(e, rows);
        for (int64_t row = 0; row < side; ++row)
          e.store(rowOf(!edge.imports, row), rows[row]);
      });
    });

  e.loop(channels, [&](Lanes channel) {
    Lanes rest = begin + squares * side;
    e.loop(e.select(e.less(channel, wholeChannels), rest, begin), end, [&](Lanes pixel) {
      Lanes element = e.load(placeOf(edge.imports, channel, pixel), bits);
      e.store(placeOf(!edge.imports, channel, pixel), element);
    });
  });
}

} // namespace waiops::lowering::cpu
