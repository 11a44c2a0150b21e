// waiops-build-kernels: from the annotated graph to a program.

#include "dialect/ops/Limits.h"
#include "lowering/passes/Passes.h"
#include "lowering/plan/Large.h"
#include "lowering/program/Edges.h"
#include "lowering/program/Reductions.h"
#include "lowering/program/TiledSum.h"

#include <map>

namespace waiops::lowering {

#define GEN_PASS_DEF_BUILDKERNELS
#include "lowering/passes/Passes.h.inc"

namespace {

/// A longer concat is joined in a tree, as a kernel can bind only so many buffers.
constexpr size_t kMostParts = 4;

class Builder {
public:
  Builder(ir::GraphOp graph, ir::ProgramOp op, Machine machine)
      : graph(graph), machine(std::move(machine)), program(op), tensors(program) {}

  void run() {
    findSides();
    findGuards();
    for (mlir::Value input : blockOf(graph).getArguments())
      addStored(input, [&] { return buildImport(tensors, input); });

    std::map<int64_t, llvm::SmallVector<mlir::Operation *>> kernels;
    for (mlir::Operation &op : operatorsOf(graph))
      if (op.hasAttr(attr::kKernel))
        kernels[numberAt(&op, attr::kKernel, 0)].push_back(&op);
    for (auto &[number, operators] : kernels)
      buildKernel(number, operators);

    for (mlir::Value output : graph.getOutputOp().getOutputs())
      buildExport(tensors, output, storageOf(output));
    auto next = graph.getOutputOp().getNext().begin();
    for (auto [input, declared] : llvm::zip(blockOf(graph).getArguments(), inputs()))
      if (declared.getState())
        buildExport(tensors, *next++, storageOf(input));
  }

private:
  llvm::SmallVector<ir::InputAttr> inputs() {
    return llvm::to_vector(graph.getInputs().getAsRange<ir::InputAttr>());
  }

  /// As declared, but a band may shorten a crop's height to one row.
  std::vector<Interval> scalarRanges() {
    std::vector<Interval> ranges;
    if (mlir::ArrayAttr scalars = graph.getScalarsAttr())
      for (auto scalar : scalars.getAsRange<ir::ScalarAttr>())
        ranges.push_back({scalar.getLo(), scalar.getHi()});
    for (auto crop : blockOf(graph).getOps<ir::CropOp>())
      if (auto height = std::get<ops::Crop>(ir::rulesOf(crop)).h.scalar)
        ranges[height->index].lo = std::min<int64_t>(ranges[height->index].lo, 1);
    return ranges;
  }

  void findSides() {
    Sizes &sizes = program.sizes;
    for (Interval range : scalarRanges())
      sizes.scalars.push_back(sizes.size("scalar", int64_t(sizes.scalars.size()), range));
    for (auto [input, declared] : llvm::zip(blockOf(graph).getArguments(), inputs())) {
      auto side = [&](llvm::StringRef kind, std::optional<int64_t> most) {
        return sizes.size(kind, input.getArgNumber(), {1, most.value_or(ops::kSideRange.hi)});
      };
      tensors.sides[input] = {side("height", declared.getMaxH()),
                              side("width", declared.getMaxW())};
    }
    for (mlir::Operation &op : operatorsOf(graph)) {
      std::vector<Sides> operands;
      for (mlir::Value operand : op.getOperands())
        operands.push_back(tensors.sides.at(operand));
      Sides sides = ops::sidesOf<Sizes>(ir::rulesOf(&op), sizes, operands);
      for (mlir::Value result : op.getResults())
        tensors.sides[result] = {sizes.within(sides.height, ops::kSideRange),
                                 sizes.within(sides.width, ops::kSideRange)};
    }
  }

  void findGuards() {
    for (mlir::Operation &op : operatorsOf(graph))
      if (op.hasAttr(attr::kGuard) && op.hasAttr(attr::kKernel)) {
        int64_t &magnitude = tensors.guards[op.getOperand(0)].magnitude;
        magnitude = std::min(magnitude, numberAt(&op, attr::kGuard, 0));
      }
  }

  /// Gives each of `results` a buffer, calls `build` for the kernel that fills them, and clears
  /// their guards' flags ahead of it.
  void addStored(mlir::ValueRange results, llvm::function_ref<ir::KernelOp()> build) {
    Sides point{program.sizes.literal(1), program.sizes.literal(1)};
    llvm::SmallVector<mlir::Value> flags;
    for (mlir::Value tensor : results) {
      bool input = mlir::isa<mlir::BlockArgument>(tensor);
      bool output = llvm::any_of(tensor.getUsers(), llvm::IsaPred<ir::OutputOp>);
      llvm::StringRef role = input ? ir::role::kInput : ir::role::kWorking;
      tensors.buffers[tensor] = program.buffer(
          labelOf(tensor), output && !input ? llvm::StringRef(ir::role::kOutput) : role,
          tensors.sides.at(tensor), ir::channelsOf(tensor), Range(ir::boundsOf(tensor)),
          storageOf(tensor));
      if (auto guard = tensors.guards.find(tensor); guard != tensors.guards.end()) {
        guard->second.flag = program.buffer("guard", role, point, 1, Interval{0, 1}, {4, 0});
        flags.push_back(guard->second.flag);
      }
    }
    ir::KernelOp producer = build();
    for (mlir::Value flag : flags) {
      ir::KernelOp clear = program.kernel("guard", producer.getStage(), point, {}, producer);
      KernelRegion body(clear.getBody(), {}, point);
      body.write(flag, body.literal(0));
      body.finish();
    }
  }

  void buildKernel(int64_t number, llvm::ArrayRef<mlir::Operation *> operators) {
    llvm::SmallVector<mlir::Value> results;
    mlir::Operation *tiled = nullptr, *shuffle = nullptr;
    for (mlir::Operation *op : operators) {
      if (op->hasAttr(attr::kStored))
        llvm::append_range(results, op->getResults());
      if (ops::statisticsOf(ir::rulesOf(op)) > 0)
        buildStatistics(tensors, op, number, machine);
      else if (isTiled(op))
        tiled = op;
      else if (mlir::isa<ir::PixelShuffleOp>(op))
        shuffle = op;
    }
    addStored(results, [&] {
      return tiled ? buildTiledKernel(tensors, tiled, shuffle, results, number, machine)
                   : buildPlainKernel(number, operators, results);
    });
  }

  ir::KernelOp buildPlainKernel(int64_t number, llvm::ArrayRef<mlir::Operation *> operators,
                                llvm::ArrayRef<mlir::Value> results) {
    Sides sides = tensors.sides.at(results.front());
    const auto *wide = llvm::find_if(operators, [](mlir::Operation *op) {
      return mlir::isa<ir::ConcatOp>(op) && op->getNumOperands() > kMostParts;
    });
    mlir::Operation *concat = wide == operators.end() ? nullptr : *wide;
    llvm::SmallVector<mlir::Value> parts =
        concat ? joinParts(concat) : llvm::SmallVector<mlir::Value>();

    Columns columns = Columns::of(ir::channelsOf(results.front()));
    ir::KernelOp kernel =
        program.kernel(labelOf(results.front()), ir::stage::kCompute, sides, columns);
    Elements body(tensors, number, kernel.getBody(), columns, sides);
    body.replacement = [&](mlir::Operation *op, Elements::Point at) {
      return op == concat ? std::optional(body.join(parts, at)) : std::nullopt;
    };
    for (mlir::Value result : results)
      body.store(result, body.valueAt(result, body.here()));
    body.finish();
    return kernel;
  }

  /// At most kMostParts buffers whose channels, in order, are those of `concat`.
  llvm::SmallVector<mlir::Value> joinParts(mlir::Operation *concat) {
    mlir::Value result = concat->getResult(0);
    auto parts = llvm::map_to_vector(concat->getOperands(),
                                     [&](mlir::Value part) { return tensors.buffers.at(part); });
    while (parts.size() > kMostParts) {
      llvm::SmallVector<mlir::Value> joined;
      for (size_t first = 0; first < parts.size(); first += kMostParts) {
        auto some = llvm::ArrayRef(parts).drop_front(first).take_front(kMostParts);
        int64_t channels = 0;
        for (mlir::Value part : some)
          channels += int64_t(ir::bufferOf(part).getChannels());
        joined.push_back(
            some.size() == 1
                ? some.front()
                : buildMap(tensors, labelOf(result), tensors.sides.at(result), channels,
                           [&](Elements &body) { return body.join(some, body.here()); }));
      }
      parts = joined;
    }
    return parts;
  }

  ir::GraphOp graph;
  Machine machine;
  Program program;
  Tensors tensors;
};

struct BuildKernels : impl::BuildKernelsBase<BuildKernels> {
  void runOnOperation() override {
    for (auto graph : llvm::make_early_inc_range(getOperation().getOps<ir::GraphOp>())) {
      if (!graph->hasAttr(attr::kStorage)) {
        graph.emitOpError("has no kernels chosen; run --waiops-decide first");
        return signalPassFailure();
      }
      mlir::OpBuilder builder(graph);
      auto program = ir::ProgramOp::create(builder, graph.getLoc());
      program.getContents().emplaceBlock();
      Builder(graph, program, machineOf(getOperation())).run();
      eraseDeadCode(*program.getBody());
      if (llvm::range_size(program.getOps<ir::KernelOp>()) > kMostSpecialisedKernels)
        program->setAttr(attr::kLarge, builder.getUnitAttr());
      graph.erase();
    }
  }
};

} // namespace
} // namespace waiops::lowering
