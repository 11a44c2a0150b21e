#include "lowering/program/TiledSum.h"

#include "lowering/program/Reductions.h"
#include "lowering/program/Sum.h"

namespace waiops::lowering {
namespace {

/// The kernel's columns when each phase has its own taps: a unit of any tile then stays in one.
constexpr int64_t kPhasePeriod = 16;

class TiledSum {
public:
  TiledSum(Tensors &tensors, mlir::Operation *op, int64_t number, const Machine &machine)
      : tensors(tensors), program(tensors.program), op(op), number(number), machine(machine),
        sum(sumShapeOf(op).value_or(SumShape())), pieces(sum.pieces()),
        limbs(sum.activationLimbs()) {}

  /// For a gram.
  Term positions;

  int64_t inputs() const { return sum.inputs; }

  /// Adds the kernel. `epilogue` fills its body, and gets the sum through `sumAt`.
  ir::KernelOp build(const std::string &label, Sides sides, int64_t channels, int64_t shuffle,
                     int64_t mostTerms, llvm::function_ref<void(Elements &)> epilogue) {
    arrangement = arrange(sum, mostTerms * pieces, machine).value_or(Arrangement());
    columns = Columns::of(channels);
    columns.down = arrangement.rows.phases() * shuffle;
    columns.across = arrangement.columns.phases() * shuffle;
    if (arrangement.rows.taps.phases() * arrangement.columns.taps.phases() > 1)
      columns.period = roundUp(columns.period, kPhasePeriod);
    sites = {ceilDivide(sides.height, columns.down), ceilDivide(sides.width, columns.across)};
    if (!sum.isStatic() && centreOf(limbs) != 0)
      weightSums = buildWeightSums(label);

    ir::KernelOp kernel = program.kernel(label, ir::stage::kCompute, sides, columns);
    Elements body(tensors, number, kernel.getBody(), columns, sides);
    epilogue(body);
    if (terms.empty()) // the bounds alone decide every result
      sumAt(body, body.literal(0));
    body.finish();

    Contraction contraction = describe();
    // Along an unfolded axis the loader is asked by site, and not by the activations' own position.
    Sides plane = sum.kind == Sum::Kind::Gram ? sites : tensors.sides.at(sum.activations);
    Sides extent{(arrangement.rowsUnfolded ? sites : plane).height,
                 (arrangement.columnsUnfolded ? sites : plane).width};
    kernel.getExtentMutable().assign({extent.height.value, extent.width.value});
    kernel.setContractionAttr(toAttribute(op->getContext(), contraction));
    buildLoader(kernel, contraction, extent);
    buildWeights(kernel, contraction);
    return kernel;
  }

  /// The whole sum for the channels `output`, from the accumulators.
  Term sumAt(Elements &body, Term output) {
    std::vector<int64_t> outputs(columns.count());
    for (int64_t column = 0; column < columns.count(); ++column)
      outputs[column] = output.range()[column].lo;
    std::vector<Term> powers(sum.powers(), body.literal(0));
    for (int64_t piece = 0; piece < pieces; ++piece) {
      terms.push_back({outputs, piece});
      std::vector<std::vector<Interval>> bounds = accumulatorBounds(terms.back());
      for (int64_t power = 0; power < sum.powers(); ++power)
        powers[power] = powers[power] + body.argument(Range(bounds[power]));
    }
    Term total = body.literal(0);
    for (Term power : llvm::reverse(powers))
      total = total * 256 + power;

    if (sum.isStatic())
      return total + body.perColumn(constantParts(outputs));
    Term zero = body.literal(0);
    if (weightSums) {
      Term row = sum.kind == Sum::Kind::Gram ? body.row : zero;
      total = total + body.read(weightSums, output, row, zero) * centreOf(limbs);
    }
    return sum.bias ? total + body.valueAt(sum.bias, {output, zero, zero}) : total;
  }

private:
  /// One set of sums: each column's output channel, and the piece of the inputs that it covers.
  struct Part {
    std::vector<int64_t> outputs;
    int64_t piece;
  };

  /// The depth that one unfolded tap takes up. Where there are few taps, a GPU gives each a whole
  /// word.
  int64_t tapDepth() const {
    bool dense = arrangement.rowsUnfolded || machine.target.backend == Target::Backend::Cpu;
    return std::max<int64_t>(paddedChannels(sum.inputs), dense ? 1 : 4);
  }
  int64_t windowColumns() const { return arrangement.columns.taps.most(); }
  int64_t windowTaps() const {
    return (arrangement.rowsUnfolded ? arrangement.rows.taps.most() : 1) * windowColumns();
  }
  /// The depth that one group takes up.
  int64_t groupDepth() const {
    return arrangement.columnsUnfolded ? windowTaps() * tapDepth() : sum.inputs;
  }
  std::pair<int64_t, int64_t> phaseOf(int64_t column) const {
    int64_t phase = sum.kind == Sum::Kind::Transpose ? columns.phaseOf(column) : 0;
    return {phase / columns.across, phase % columns.across};
  }

  std::vector<std::vector<Interval>> accumulatorBounds(const Part &part) const {
    std::vector<std::vector<Interval>> result(sum.powers());
    llvm::DenseMap<int64_t, std::vector<int64_t>> known;
    for (int64_t output : part.outputs) {
      auto [entry, fresh] = known.try_emplace(output);
      if (fresh)
        entry->second = sum.limbSumBounds(output, part.piece, pieces);
      for (auto [power, bound] : llvm::enumerate(entry->second))
        result[power].push_back({-bound, bound});
    }
    return result;
  }

  /// The bias, and the centre's product with the weights of each column's phase.
  std::vector<int64_t> constantParts(llvm::ArrayRef<int64_t> outputs) const {
    std::vector<int64_t> result;
    for (auto [column, output] : llvm::enumerate(outputs)) {
      auto [down, across] = phaseOf(int64_t(column));
      int64_t weights = 0;
      for (int64_t u : arrangement.rows.kernelIndex[down])
        for (int64_t v : arrangement.columns.kernelIndex[across])
          for (int64_t input = 0; input < sum.inputs && u >= 0 && v >= 0 && centreOf(limbs) != 0;
               ++input)
            weights += sum.conv.weights[sum.firstWeight(output) + input * sum.inputStride() +
                                        u * sum.conv.kernel[ops::Columns] + v];
      result.push_back(apply(Binary::Add, apply(Binary::Multiply, weights, centreOf(limbs)),
                             sum.conv.bias.empty() ? 0 : sum.conv.bias[output]));
    }
    return result;
  }

  Contraction describe() const {
    Contraction result;
    if (arrangement.columnsUnfolded) {
      result.depth = {sum.inputs, tapDepth(), sum.groups * windowTaps()};
    } else {
      result.columns = arrangement.columns.taps;
      result.depth = Columns::of(sum.groups * sum.inputs);
    }
    if (!arrangement.rowsUnfolded) {
      result.rows = arrangement.rows.taps;
      result.padded = sum.padded;
    }
    result.span = groupDepth();
    for (int64_t output : terms.front().outputs)
      if (sum.groups > 1)
        result.start.push_back(sum.groupOf(output) * groupDepth());
    result.activation = limbs;
    result.weightLimbs = weightLimbs(sum.weightRange);
    result.terms = int64_t(terms.size());
    result.weightsByRow = sum.kind == Sum::Kind::Gram;
    return result;
  }

  /// Element `position` of a plane of a gram's operand, or the last where the plane has ended.
  Term inPlane(Elements &e, mlir::Value tensor, Term channel, Term position) const {
    Term width = e.parameter(tensors.sides.at(tensor).width);
    Term last = e.parameter(positions) - 1;
    Term at = e.within(e.min(position, last), Interval{0, kLargestIndex});
    Term row = at / width, column = at % width;
    return e.valueAt(tensor, {channel, row, column});
  }

  /// The activation under one tap of the window at the site in hand, or 0 outside the plane.
  Term underTap(Elements &loader, Columns depth) const {
    Sides sides = tensors.sides.at(sum.activations);
    Term inside = loader.equal(loader.literal(0), loader.literal(0));
    auto along = [&](const Taps &taps, Term site, Term side, auto tapOf) {
      Term wanted = site * taps.step + loader.perColumn(depth.map([&](int64_t, int64_t period) {
        return taps.first[0] + tapOf(period % windowTaps()) * taps.tapStep;
      }));
      wanted = loader.within(wanted, Interval{-kLargestIndex, kLargestIndex});
      Term nearest = loader.clamp(wanted, loader.literal(0), loader.parameter(side) - 1);
      inside = loader.both(inside, loader.equal(nearest, wanted));
      return nearest;
    };
    Term row = loader.row;
    if (arrangement.rowsUnfolded)
      row = along(arrangement.rows.taps, loader.row, sides.height,
                  [&](int64_t tap) { return tap / windowColumns(); });
    Term column = along(arrangement.columns.taps, loader.column, sides.width,
                        [&](int64_t tap) { return tap % windowColumns(); });
    Term channel = loader.perColumn(depth.map(
        [&](int64_t input, int64_t period) { return period / windowTaps() * sum.inputs + input; }));
    Term value = loader.valueAt(sum.activations, {channel, row, column});
    return sum.padded ? loader.select(inside, value, loader.literal(0)) : value;
  }

  void buildLoader(ir::KernelOp kernel, const Contraction &contraction, Sides extent) const {
    Elements loader(tensors, number, kernel.getLoader(), contraction.depth, extent);
    if (arrangement.columnsUnfolded)
      return loader.finish(underTap(loader, contraction.depth));
    if (sum.kind != Sum::Kind::Gram)
      return loader.finish(loader.valueAt(sum.activations, loader.here()));
    Term channel = loader.channel / sum.inputs * (sum.outputs / sum.groups) + loader.column;
    Term position = loader.row * sum.inputs + loader.channel % sum.inputs;
    loader.finish(inPlane(loader, sum.activations, channel, position));
  }

  /// A weight that arrives with the decode.
  Term givenWeight(Elements &e, Term output, Term input, Term row) const {
    Term zero = e.literal(0);
    if (sum.kind == Sum::Kind::Gram) {
      Term position = e.within(row * sum.inputs + input, Interval::of<int32_t>());
      Term weight = inPlane(e, sum.weights, output, position);
      return e.select(e.less(position, e.parameter(positions)), weight, zero);
    }
    return e.valueAt(sum.weights, sum.transposeWeights ? Elements::Point{input, zero, output}
                                                       : Elements::Point{output, zero, input});
  }

  /// Each output's sum of such weights, which the activations' centre multiplies.
  mlir::Value buildWeightSums(const std::string &label) const {
    Term one = program.sizes.literal(1);
    Sides sides{sum.kind == Sum::Kind::Gram ? sites.height : one, one};
    return buildMap(tensors, label, sides, sum.outputs, [&](Elements &body) {
      return body.fold(ops::Fold::Sum, body.literal(sum.inputs), [&](Term input) {
        return givenWeight(body, body.channel, input, body.row);
      });
    });
  }

  static Term lookUp(Elements &e, llvm::ArrayRef<int64_t> list, Term index) {
    if (llvm::all_of(llvm::enumerate(list),
                     [](auto entry) { return entry.value() == int64_t(entry.index()); }))
      return index;
    return e.lookup(ops::Constants(std::span(list.data(), list.size())), index);
  }

  /// The index into the kernel of a phase's tap, or -1.
  static Term kernelIndex(Elements &e, const AxisPhases &axis, Term phase, Term tap) {
    std::vector<int64_t> table;
    for (std::vector<int64_t> indices : axis.kernelIndex) {
      indices.resize(axis.taps.most(), -1);
      llvm::append_range(table, indices);
    }
    return lookUp(e, table, phase * axis.taps.most() + tap);
  }

  void buildWeights(ir::KernelOp kernel, const Contraction &contraction) const {
    Elements e(tensors, number, kernel.getWeights());
    Term column = e.index(columns.count()), depth = e.index(contraction.depth.count());
    Term tapRow = e.index(contraction.rows.most()), tapColumn = e.index(contraction.columns.most());
    Term row = e.index(sites.height.range().hull().hi), zero = e.literal(0);

    Term group = depth / groupDepth(), input = depth % groupDepth();
    if (arrangement.columnsUnfolded) {
      Term tap = input / contraction.depth.period;
      tapRow = tapRow + tap / windowColumns();
      tapColumn = tap % windowColumns();
      input = input % contraction.depth.period;
    }
    Term phase = sum.kind == Sum::Kind::Transpose ? column / columns.period : zero;
    Term u = kernelIndex(e, arrangement.rows, phase / columns.across, tapRow);
    Term v = kernelIndex(e, arrangement.columns, phase % columns.across, tapColumn);
    Term exists = e.negate(e.less(e.min(u, v), zero));
    exists = e.both(exists, e.less(input, e.literal(sum.inputs)));
    input = e.min(input, e.literal(sum.inputs - 1));

    llvm::SmallVector<Term> weights;
    for (const Part &part : terms) {
      Term output = lookUp(e, part.outputs, column), weight;
      if (sum.isStatic()) {
        std::vector<int64_t> firsts;
        for (int64_t each : part.outputs)
          firsts.push_back(sum.firstWeight(each));
        Term tap = e.max(u, zero) * sum.conv.kernel[ops::Columns] + e.max(v, zero);
        weight =
            e.lookup(sum.conv.weights, lookUp(e, firsts, column) + input * sum.inputStride() + tap);
      } else {
        weight = givenWeight(e, output, input, row);
      }
      Term mine = e.equal(group, output / (sum.outputs / sum.groups));
      mine = e.both(mine, e.equal(input % pieces, e.literal(part.piece)));
      weights.push_back(e.select(e.both(exists, mine), weight, zero));
    }
    e.finish(weights);
  }

  Tensors &tensors;
  Program &program;
  mlir::Operation *op;
  int64_t number;
  const Machine &machine;
  Sum sum;
  int64_t pieces;
  Storage limbs;
  Arrangement arrangement;
  Columns columns;
  Sides sites;
  mlir::Value weightSums;
  std::vector<Part> terms;
};

} // namespace

ir::KernelOp buildTiledKernel(Tensors &tensors, mlir::Operation *op, mlir::Operation *shuffle,
                              llvm::ArrayRef<mlir::Value> results, int64_t kernel,
                              const Machine &machine) {
  int64_t factor = shuffle ? std::get<ops::PixelShuffle>(ir::rulesOf(shuffle)).factor : 1;
  int64_t channels = ir::channelsOf(results.front());
  TiledSum sum(tensors, op, kernel, machine);
  auto epilogue = [&](Elements &body) {
    body.replacement = [&](mlir::Operation *next, Elements::Point at) -> std::optional<Term> {
      if (next == op)
        return sum.sumAt(body, at.channel);
      if (next != shuffle)
        return std::nullopt;
      // The position's remainders are the column's phase, so the channel is known beforehand.
      Columns columns{channels, paddedChannels(channels), factor, factor};
      Term phase = body.perColumn(columns.map([](int64_t, int64_t own) { return own; }));
      Term row = at.row / factor, column = at.column / factor;
      return body.valueAt(shuffle->getOperand(0),
                          {at.channel * (factor * factor) + phase, row, column});
    };
    for (mlir::Value result : results)
      body.store(result, body.valueAt(result, body.here()));
  };
  return sum.build(labelOf(op->getResult(0)), tensors.sides.at(results.front()), channels, factor,
                   numberAt(op, attr::kTerms, 1), epilogue);
}

mlir::Value buildTiledGram(Tensors &tensors, mlir::Operation *op, int64_t kernel, Term positions,
                           const Machine &machine) {
  TiledSum sum(tensors, op, kernel, machine);
  sum.positions = positions;
  mlir::Value result = op->getResult(0), buffer;
  Sides sides{ceilDivide(positions, sum.inputs()), tensors.sides.at(result).width};
  int64_t channels = ir::channelsOf(result);
  sum.build(labelOf(result), sides, channels, 1, 1, [&](Elements &body) {
    Term value = body.within(sum.sumAt(body, body.channel), tensors.workingValuesOf(op).working);
    buffer = storeInNewBuffer(tensors.program, body, labelOf(result), sides, channels, value);
  });
  return buffer;
}

} // namespace waiops::lowering
