#include "lowering/kernels/spirv/Run.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Matchers.h>

namespace waiops::lowering::spirv {

namespace arith = mlir::arith;
namespace scf = mlir::scf;

Words pack(Emitter &e, llvm::ArrayRef<Word> values, Storage storage) {
  // Each field is made unsigned by adding half its range, so that multiply-adds can join the fields
  // with no masks. One XOR then takes the halves off again.
  auto perWord = size_t(4 / storage.bytes);
  int64_t bits = 8 * storage.bytes, half = perWord == 1 ? 0 : int64_t(1) << (bits - 1);
  Words words;
  for (; !values.empty(); values = values.drop_front(std::min(perWord, values.size()))) {
    Word word = e.word(0);
    int64_t ones = 0;
    for (Word value : llvm::reverse(values.take_front(perWord))) {
      word = word * (int64_t(1) << bits) + value;
      ones = (ones << bits) + 1;
    }
    words.push_back((word + (half - storage.offset) * ones) ^ (half * ones));
  }
  return words;
}

Run::Run(Arguments &arguments, mlir::Region &region, Columns columns, int64_t lanes, Word first,
         int64_t covered)
    : arguments(arguments), e(arguments.e), block(region.front()), columns(columns), lanes(lanes),
      hasJunk(columns.channels != columns.period || covered > columns.count()), column(first),
      stored(e.truth(true)) {
  if (covered > columns.count()) {
    column = e.unsignedMin(first, e.word(columns.count() - lanes));
    stored = e.below(first, e.word(columns.count()));
  }
  if (lanes == columns.count())
    column = e.word(0);
  if (int64_t padded = paddedChannels(columns.channels); padded < columns.period)
    stored = stored & e.below(column % columns.period, e.word(padded));

  region.walk([&](ir::PerColumnOp list) { values[list] = perColumn(list.getValues()); });
  region.walk([&](arith::OrIOp joined) { loadWideConstant(joined); });
  region.walk([&](ir::ReadOp read) {
    hasReads = true;
    if (std::optional<Word> run = adjacentChannels(read))
      adjacent[read] = *run;
  });
  findEarlyReads();
}

Lanes Run::perColumn(llvm::ArrayRef<int64_t> list) {
  bool counting = true, sameInRuns = true;
  llvm::SmallVector<int64_t> firsts;
  for (int64_t n = 0; n < columns.count(); ++n) {
    counting = counting && list[n] == list[0] + n % columns.period;
    sameInRuns = sameInRuns && list[n] == list[n - n % lanes];
    if (n % lanes == 0)
      firsts.push_back(list[n]);
  }
  if (counting) {
    Lanes result;
    for (int64_t index = 0; index < lanes; ++index)
      result.push_back(column % columns.period + (list[0] + index));
    return result;
  }
  return sameInRuns ? Lanes{arguments.constant(firsts, column / lanes)}
                    : arguments.constants(list, column, lanes);
}

/// Narrowing spells a 64-bit constant as two lists of words. Loaded side by side, they land in the
/// register pair that a multiply-add wants.
void Run::loadWideConstant(arith::OrIOp joined) {
  using mlir::m_Op;
  auto words = m_Op<ir::PerColumnOp>();
  auto upper = m_Op<arith::ShLIOp>(m_Op<arith::ExtSIOp>(words), mlir::m_Constant());
  if (!m_Op<arith::OrIOp>(upper, m_Op<arith::ExtUIOp>(words)).match(joined))
    return;
  auto listOf = [](mlir::Value extended) {
    return extended.getDefiningOp()->getOperand(0).getDefiningOp<ir::PerColumnOp>().getValues();
  };
  llvm::SmallVector<int64_t> pairs;
  for (auto [low, high] :
       llvm::zip(listOf(joined.getRhs()), listOf(joined.getLhs().getDefiningOp()->getOperand(0))))
    pairs.append({low, high});
  Words halves = arguments.constants(pairs, column * 2, 2 * lanes);
  for (int64_t index = 0; index < lanes; ++index)
    values[joined].push_back(e.join(halves[2 * index], halves[2 * index + 1]));
  wideConstants.insert(joined);
}

/// Whether the live lanes of every run read one aligned run of channels, and if so which.
std::optional<Word> Run::adjacentChannels(ir::ReadOp read) {
  auto channels = read.getChannel().getDefiningOp<ir::PerColumnOp>();
  ir::BufferOp buffer = ir::bufferOf(read.getBuffer());
  if (!channels || lanes == 1 || buffer.paddedChannels() % lanes != 0 ||
      lanes * buffer.elementBytes() < 4)
    return std::nullopt;
  llvm::ArrayRef<int64_t> list = channels.getValues();
  bool counting = list[0] + columns.period <= buffer.paddedChannels();
  for (int64_t n = 0; n < columns.count(); ++n) {
    if (!columns.isLive(n))
      continue;
    if (list[n] != list[n - n % lanes] / lanes * lanes + n % lanes)
      return std::nullopt;
    counting = counting && list[n] == list[0] + n % columns.period;
  }
  return counting ? column % columns.period / lanes + list[0] / lanes : lane(channels, 0) / lanes;
}

void Run::findEarlyReads() {
  llvm::DenseSet<mlir::Value> known{block.getArgument(0), block.getArgument(1)};
  llvm::DenseSet<mlir::Operation *> wanted;
  auto isKnown = [&](mlir::Value value) {
    return known.contains(value) || value.getParentBlock() != &block;
  };
  for (mlir::Operation &op : block) {
    if (op.getNumRegions() > 0 || !llvm::all_of(op.getOperands(), isKnown))
      continue;
    if (mlir::isa<ir::ReadOp>(op))
      wanted.insert(&op);
    else
      known.insert_range(op.getResults());
  }
  for (mlir::Operation &op : llvm::reverse(block))
    if (wanted.contains(&op)) {
      early.push_back(&op);
      for (mlir::Value operand : op.getOperands())
        wanted.insert(operand.getDefiningOp());
    }
  std::ranges::reverse(early);
}

Words Run::fetch(Word row, Word atColumn) {
  values[block.getArgument(0)] = {row};
  values[block.getArgument(1)] = {atColumn};
  Words all;
  for (mlir::Operation *op : early) {
    auto read = mlir::dyn_cast<ir::ReadOp>(op);
    if (!read) {
      emit(op);
      continue;
    }
    Words words = loadWords(read);
    fetchedCounts[op] = words.size();
    all.append(words);
  }
  return all;
}

void Run::evaluate(llvm::ArrayRef<Lanes> blockArguments, Word isInside,
                   llvm::ArrayRef<Word> fetched) {
  for (auto [argument, given] : llvm::zip(block.getArguments(), blockArguments))
    values[argument] = given;
  inside = isInside & stored;
  loaded.clear();
  for (mlir::Operation *op : early)
    if (size_t count = fetched.empty() ? 0 : fetchedCounts.lookup(op)) {
      loaded[op] = Words(fetched.take_front(count));
      fetched = fetched.drop_front(count);
    }
  emit(block);
}

Word Run::lane(mlir::Value value, int64_t index) const {
  const Lanes &all = values.at(value);
  return all[all.size() == 1 ? 0 : index];
}

Lanes Run::given() const {
  Lanes result;
  for (int64_t index = 0; index < lanes; ++index)
    result.push_back(lane(block.getTerminator()->getOperand(0), index));
  return result;
}

std::optional<Words> Run::givenAsStored(Storage storage) const {
  auto read = block.getTerminator()->getOperand(0).getDefiningOp<ir::ReadOp>();
  if (!read || !adjacent.contains(read) || values.at(read.getRow()).size() > 1 ||
      values.at(read.getColumn()).size() > 1)
    return std::nullopt;
  ir::BufferOp buffer = ir::bufferOf(read.getBuffer());
  if (Storage{buffer.elementBytes(), int64_t(buffer.getOffset())} != storage)
    return std::nullopt;
  return loaded.at(read);
}

/// Applies `function` to the operands in each lane, or once if none of them varies.
Lanes Run::each(mlir::Operation *op,
                llvm::function_ref<Word(llvm::ArrayRef<Word>)> function) const {
  bool varies =
      llvm::any_of(op->getOperands(), [&](mlir::Value x) { return values.at(x).size() > 1; });
  Lanes result;
  for (int64_t index = 0; index < (varies ? lanes : 1); ++index)
    result.push_back(function(
        llvm::map_to_vector<3>(op->getOperands(), [&](mlir::Value x) { return lane(x, index); })));
  return result;
}

void Run::emit(mlir::Block &nested) {
  for (mlir::Operation &op : nested.without_terminator())
    emit(&op);
}

void Run::emit(mlir::Operation *op) {
  using Operands = llvm::ArrayRef<Word>;
  auto give = [&](llvm::function_ref<Word(Operands)> function, unsigned result = 0) {
    Lanes made = each(op, function);
    values[op->getResult(result)] = made;
  };
  auto width = [&] { return op->getResult(0).getType().getIntOrFloatBitWidth(); };
  if (wideConstants.contains(op))
    return;
  if (std::optional<Binary> kind = binaryOf(op))
    return give([&](Operands x) { return e.binary(*kind, x[0], x[1]); });
  llvm::TypeSwitch<mlir::Operation *>(op)
      .Case([&](arith::ConstantIntOp constant) { values[constant] = {arguments.number(constant)}; })
      .Case([&](arith::CmpIOp test) {
        give([&](Operands x) { return e.compare(test.getPredicate(), x[0], x[1]); });
      })
      .Case([&](arith::SelectOp) { give([&](Operands x) { return e.select(x[0], x[1], x[2]); }); })
      .Case<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>([&](auto) {
        give([&](Operands x) { return e.resize(x[0], width(), !mlir::isa<arith::ExtUIOp>(op)); });
      })
      .Case<arith::MulSIExtendedOp, arith::MulUIExtendedOp>([&](auto) {
        bool isSigned = mlir::isa<arith::MulSIExtendedOp>(op);
        give([&](Operands x) { return e.multiplyExtended(x[0], x[1], isSigned).first; });
        give([&](Operands x) { return e.multiplyExtended(x[0], x[1], isSigned).second; }, 1);
      })
      .Case([&](ir::RootOp) { give([&](Operands x) { return e.root(x[0]); }); })
      .Case([&](ir::PerColumnOp) {})
      .Case([&](ir::ParameterOp size) {
        values[size] = {arguments.size(size.getSize(), size.getHigh())};
      })
      .Case([&](ir::LookupOp lookup) {
        Word last = e.word(int64_t(lookup.getCount()) - 1);
        give([&](Operands x) {
          return arguments.lookUp(lookup, hasJunk ? e.unsignedMin(x[0], last) : x[0]);
        });
      })
      .Case([&](ir::ReadOp read) {
        if (!loaded.contains(read))
          loaded[read] = loadWords(read);
        Lanes made = unpack(read, loaded.at(read));
        values[read] = made;
      })
      .Case([&](ir::WriteOp store) { write(store); })
      .Case([&](ir::RaiseOp raise) {
        Word any = e.truth(false);
        for (auto [index, raised] : llvm::enumerate(values.at(raise.getCondition())))
          any = any | (raised &
                       e.below(column % columns.period + int64_t(index), e.word(columns.channels)));
        e.when(inside & any, [&] { arguments.raise(raise.getFlag()); });
      })
      .Case([&](scf::ForOp loop) { emitLoop(loop); })
      .Case([&](scf::IfOp branch) { emitBranch(branch); })
      .Default(
          [](mlir::Operation *) { llvm_unreachable("not an operation of a narrowed kernel"); });
}

namespace {

/// A variable for each lane of each value that leaves a loop or a branch.
struct Carried {
  llvm::SmallVector<llvm::SmallVector<Variable>> variables;

  void load(mlir::ValueRange into, llvm::DenseMap<mlir::Value, Lanes> &values) const {
    for (auto [value, lanes] : llvm::zip(into, variables))
      values[value] = llvm::map_to_vector<4>(lanes, [](Variable each) { return each.get(); });
  }
  void store(mlir::ValueRange from, const llvm::DenseMap<mlir::Value, Lanes> &values) const {
    for (auto [value, lanes] : llvm::zip(from, variables))
      for (auto [index, variable] : llvm::enumerate(lanes))
        variable.set(values.at(value)[values.at(value).size() == 1 ? 0 : index]);
  }
};

Carried carry(Emitter &e, mlir::ValueRange results, int64_t lanes) {
  Carried carried;
  for (mlir::Value result : results) {
    carried.variables.emplace_back();
    for (int64_t index = 0; index < lanes; ++index)
      carried.variables.back().push_back(
          e.variable(e.number(0, result.getType().getIntOrFloatBitWidth())));
  }
  return carried;
}

} // namespace

void Run::emitLoop(scf::ForOp loop) {
  Carried carried = carry(e, loop.getResults(), lanes);
  carried.store(loop.getInitArgs(), values);
  e.loop(lane(loop.getLowerBound(), 0), lane(loop.getUpperBound(), 0), lane(loop.getStep(), 0),
         [&](Word index) {
           values[loop.getInductionVar()] = {index};
           carried.load(loop.getRegionIterArgs(), values);
           emit(*loop.getBody());
           carried.store(loop.getYieldedValues(), values);
         });
  carried.load(loop.getResults(), values);
}

void Run::emitBranch(scf::IfOp branch) {
  Carried carried = carry(e, branch.getResults(), lanes);
  auto side = [&](mlir::Block *nested) {
    emit(*nested);
    carried.store(nested->getTerminator()->getOperands(), values);
  };
  e.when(
      lane(branch.getCondition(), 0), [&] { side(branch.thenBlock()); },
      [&] { side(branch.elseBlock()); });
  carried.load(branch.getResults(), values);
}

Words Run::loadWords(ir::ReadOp read) {
  ir::BufferOp buffer = ir::bufferOf(read.getBuffer());
  int64_t bytes = buffer.elementBytes(), pixelWords = buffer.pixelBytes() / 4;
  auto pixelOf = [&](int64_t index) {
    return lane(read.getRow(), index) * arguments.size(buffer.getWidth()) +
           lane(read.getColumn(), index);
  };
  bool onePixel = values.at(read.getRow()).size() == 1 && values.at(read.getColumn()).size() == 1;
  Words words;
  if (onePixel && adjacent.contains(read)) {
    int64_t count = lanes * bytes / 4, width = std::min<int64_t>(count, 4);
    Word first = pixelOf(0) * (pixelWords / width) + adjacent.at(read) * (count / width);
    for (int64_t index = 0; index < count / width; ++index)
      words.append(e.split(arguments.load(buffer, first + index, width)));
    return words;
  }
  bool varies = !onePixel || values.at(read.getChannel()).size() > 1;
  for (int64_t index = 0; index < (varies ? lanes : 1); ++index) {
    Word inPixel = lane(read.getChannel(), index) * bytes / 4 + (read.getHigh() ? 1 : 0);
    words.push_back(arguments.load(buffer, pixelOf(index) * pixelWords + inPixel, 1));
  }
  return words;
}

Lanes Run::unpack(ir::ReadOp read, llvm::ArrayRef<Word> words) {
  ir::BufferOp buffer = ir::bufferOf(read.getBuffer());
  int64_t bytes = buffer.elementBytes(), bits = 8 * std::min<int64_t>(bytes, 4);
  auto offset = int64_t(buffer.getOffset());
  // With an offset of half the range, flipping the sign bits leaves the values themselves.
  bool flipped = bits == 16 && offset == int64_t(1) << (bits - 1);
  auto field = [&](Word word, Word byte) {
    if (flipped)
      return e.bits(word ^ 0x80008000, byte * 8, bits, false);
    return e.bits(word, byte * 8, bits, true) + offset;
  };
  bool whole = adjacent.contains(read) && values.at(read.getRow()).size() == 1 &&
               values.at(read.getColumn()).size() == 1;
  Lanes result;
  for (int64_t index = 0; index < (whole ? lanes : int64_t(words.size())); ++index)
    result.push_back(whole ? field(words[index * bytes / 4 + (read.getHigh() ? 1 : 0)],
                                   e.word(index * bytes % 4))
                           : field(words[index], lane(read.getChannel(), index) * bytes % 4));
  return result;
}

void Run::write(ir::WriteOp write) {
  ir::BufferOp buffer = ir::bufferOf(write.getBuffer());
  Words elements;
  for (int64_t index = 0; index < lanes; ++index)
    for (mlir::Value word : write.getWords())
      elements.push_back(lane(word, index));
  Words words = buffer.elementBytes() == 8
                    ? elements
                    : pack(e, elements, {buffer.elementBytes(), int64_t(buffer.getOffset())});

  auto count = int64_t(words.size()), width = std::min<int64_t>(count, 4);
  Word pixel = lane(block.getArgument(0), 0) * arguments.size(buffer.getWidth()) +
               lane(block.getArgument(1), 0);
  Word first =
      pixel * (buffer.pixelBytes() / 4 / width) + column % columns.period / lanes * (count / width);
  e.when(inside, [&] {
    for (int64_t index = 0; index < count / width; ++index)
      arguments.store(buffer, first + index, llvm::ArrayRef(words).slice(index * width, width));
  });
}

} // namespace waiops::lowering::spirv
