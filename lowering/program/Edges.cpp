#include "lowering/program/Edges.h"

namespace waiops::lowering {
namespace {

/// A flat tensor is a buffer of one row whose pixels are this many elements, so that a thread owns
/// whole words of it and no kernel needs a second layout.
constexpr int64_t kGroup = 4;

struct Port {
  mlir::Value buffer;
  Term elements;
};

Port addPort(Tensors &tensors, llvm::StringRef direction, mlir::Value tensor, Storage storage) {
  Sizes &sizes = tensors.program.sizes;
  Sides sides = tensors.sides.at(tensor);
  Term elements = sizes.limited(sizes.limited(sides.height * sides.width) * ir::channelsOf(tensor));
  mlir::Value buffer = tensors.program.buffer(labelOf(tensor), ir::role::kTransfer,
                                              {sizes.literal(1), ceilDivide(elements, kGroup)},
                                              kGroup, hullOf(tensor), storage);
  ir::PortOp::create(sizes.builder(), sizes.location(), direction, buffer);
  return {buffer, elements};
}

} // namespace

ir::KernelOp buildImport(Tensors &tensors, mlir::Value input) {
  Port port = addPort(tensors, "input", input, storageOf(input));
  Sides sides = tensors.sides.at(input);
  Columns columns = Columns::of(ir::channelsOf(input));
  ir::KernelOp kernel = tensors.program.kernel(labelOf(input), ir::stage::kImport, sides, columns);

  Elements body(tensors, -1, kernel.getBody(), columns, sides);
  Term height = body.parameter(sides.height), width = body.parameter(sides.width);
  Term flat = body.within((body.channel * height + body.row) * width + body.column,
                          Interval{0, kLargestIndex});
  Term lane = flat % kGroup, group = flat / kGroup;
  body.store(input, body.read(port.buffer, lane, body.literal(0), group));
  body.finish();
  return kernel;
}

void buildExport(Tensors &tensors, mlir::Value tensor, Storage storage) {
  Port port = addPort(tensors, "output", tensor, storage);
  Sides flatSides = tensors.program.sidesOf(port.buffer), sides = tensors.sides.at(tensor);
  Columns columns = Columns::of(kGroup);
  ir::KernelOp kernel =
      tensors.program.kernel(labelOf(tensor), ir::stage::kExport, flatSides, columns);

  KernelRegion body(kernel.getBody(), columns, flatSides);
  Term height = body.parameter(sides.height), width = body.parameter(sides.width);
  Term last = body.parameter(port.elements) - 1;
  Term flat =
      body.within(body.min(body.column * kGroup + body.channel, last), Interval{0, kLargestIndex});
  Term line = flat / width, column = flat - line * width;
  Term channel = body.within(line / height, Interval{0, ir::channelsOf(tensor) - 1});
  Term row = line - channel * height;
  body.write(port.buffer, body.read(tensors.buffers.at(tensor), channel, row, column));
  body.finish();
}

} // namespace waiops::lowering
