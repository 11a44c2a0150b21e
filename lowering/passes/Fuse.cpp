// waiops-fuse: which operators share a kernel, and which tensors reach memory.
//
// 1. A *view* belongs to no kernel: each user computes it. Views are moves that only change an
//    index, and cheap steps on the graph's inputs.
// 2. Any other element-wise operator joins the latest kernel that makes one of its operands, and
//    everything else starts a kernel.
// 3. A kernel that only feeds one other, through `take` or `pixel_shuffle`, is merged into it.
// 4. What crosses from one kernel to another is stored, unless a cheap chain leads to it from a
//    tensor that is narrower or is stored anyway.

#include "lowering/passes/Passes.h"
#include "lowering/program/GraphFacts.h"
#include "lowering/program/Sum.h"
#include "lowering/region/Scalars.h"

#include <llvm/ADT/SetVector.h>

namespace waiops::lowering {

#define GEN_PASS_DEF_FUSE
#include "lowering/passes/Passes.h.inc"

namespace {

using mlir::Operation;
using mlir::Value;

/// Of a dispatch's eight bindings, three may go to constants, the graph's lists and packed weights.
constexpr int kMostTensors = 5;
constexpr size_t kMostOperators = 48;
constexpr int kMostLists = 4, kLongestChain = 4, kMostTerms = 4;

struct Kernel {
  llvm::SmallVector<Operation *> operators; ///< The first is the one that started it.
  bool merged = false;
};

class Fusion {
public:
  explicit Fusion(ir::GraphOp graph) : graph(graph), live(liveOperatorsOf(graph)) {}

  void run() {
    findUses();
    for (Operation *op : live)
      if (isView(op))
        views.insert(op);
      else
        place(op);
    for (size_t index = 0; index < kernels.size(); ++index)
      mergeIntoUser(int(index));
    chooseStored();
    annotate();
  }

private:
  ops::Access accessOf(Operation *op) const { return access.lookup(op); }
  bool isElementWise(Operation *op) const {
    return accessOf(op) == ops::Access::Pointwise && !mlir::isa<ir::TakeOp>(op);
  }
  /// Short and free of loops, so that it may be repeated for each element of a tile.
  bool isCheap(Operation *op) const {
    return isElementWise(op) && !mlir::isa<ir::DivOp, ir::BucketizeOp>(op) &&
           (!mlir::isa<ir::IsqrtOp>(op) || hullOf(op->getOperand(0)).fits32());
  }
  static bool readsLongList(Operation *op) {
    return mlir::isa<ir::TableOp>(op) &&
           std::get<ops::Table>(ir::rulesOf(op)).values.size() > kLongestInlineList;
  }
  bool isCheapStep(Operation *op) const {
    return op && isCheap(op) && !mlir::isa<ir::IsqrtOp>(op) && !readsLongList(op) &&
           llvm::all_equal(op->getOperands());
  }
  int homeOf(Value value) const { return homes.lookup_or(value.getDefiningOp(), -1); }
  bool isViewed(Value value) const { return views.contains(value.getDefiningOp()); }
  llvm::ArrayRef<Operation *> usersOf(Value value) const {
    auto found = users.find(value);
    return found == users.end() ? llvm::ArrayRef<Operation *>() : found->second.getArrayRef();
  }

  void findUses() {
    results.insert_range(resultsOf(graph));
    for (Operation *op : llvm::reverse(live)) {
      access[op] = ops::accessOf(ir::rulesOf(op));
      for (Value operand : dataOperandsOf(op))
        users[operand].insert(op);
      if (op->hasAttr(attr::kGuard))
        guarded.insert(op->getOperand(0));
    }
  }

  static bool isLoadedBy(Value value, Operation *user) {
    return mlir::isa<ir::ConvOp, ir::ConvTransposeOp>(user) && isTiled(user) &&
           user->getOperand(0) == value;
  }

  bool isView(Operation *op) const {
    Value value = op->getResult(0);
    if (results.contains(value) || usersOf(value).size() != 1)
      return false;
    Operation *user = usersOf(value).front();
    bool direct =
        llvm::none_of(op->getOperands(), [&](Value operand) { return isViewed(operand); });
    if (mlir::isa<ir::TakeOp>(op))
      return direct && (isElementWise(user) || isLoadedBy(value, user));
    if (mlir::isa<ir::ConcatOp, ir::PadOp, ir::PadSameOp, ir::PadRepOp, ir::CropOp, ir::CropToOp>(
            op))
      return direct && op->getNumOperands() <= 3 && isLoadedBy(value, user);
    return isCheapStep(op) && mlir::isa<mlir::BlockArgument>(op->getOperand(0)) &&
           isElementWise(user);
  }

  /// Calls `visit(tensor, aligned)` for what `op` reads, looking through views. A tensor is aligned
  /// if it is read at the element in hand.
  void forEachSource(Operation *op, llvm::function_ref<void(Value, bool)> visit,
                     bool aligned = true) const {
    aligned = aligned && isElementWise(op);
    for (Value operand : dataOperandsOf(op))
      if (isViewed(operand))
        forEachSource(operand.getDefiningOp(), visit, aligned);
      else
        visit(operand, aligned);
  }

  /// The operators that compute with `value`, looking through views.
  llvm::SmallVector<Operation *> readersOf(Value value) const {
    llvm::SmallVector<Operation *> readers;
    for (Operation *user : usersOf(value))
      if (views.contains(user))
        readers.append(readersOf(user->getResult(0)));
      else
        readers.push_back(user);
    return readers;
  }

  /// It stops at the first such reader, as a tensor may have thousands that each ask.
  bool isReadOutside(Value value, const llvm::SmallPtrSetImpl<Operation *> &inside) const {
    return llvm::any_of(usersOf(value), [&](Operation *user) {
      return views.contains(user) ? isReadOutside(user->getResult(0), inside)
                                  : !inside.contains(user);
    });
  }

  /// Whether one dispatch could bind all that these operators read and leave for others.
  bool fitsOneKernel(llvm::ArrayRef<Operation *> operators) const {
    llvm::SmallPtrSet<Operation *, 16> inside(operators.begin(), operators.end());
    llvm::SmallPtrSet<Value, 8> tensors;
    int extra = 0; // guards' flags, and the sums of weights that arrive with the decode
    int lists = 0; // each may be passed as a parameter
    for (Operation *op : operators) {
      lists += int(mlir::isa<ir::TableOp, ir::BucketizeOp>(op));
      extra += int(op->hasAttr(attr::kGuard) || mlir::isa<ir::FullyConnectedOp, ir::ApplyOp>(op) ||
                   accessOf(op) == ops::Access::Reduction);
      forEachSource(op, [&](Value source, bool) {
        if (!inside.contains(source.getDefiningOp()))
          tensors.insert(source);
      });
      for (Value value : op->getResults()) {
        if (results.contains(value) || isReadOutside(value, inside))
          tensors.insert(value);
        extra += int(guarded.contains(value));
      }
    }
    return int(tensors.size()) + extra <= kMostTensors && lists <= kMostLists &&
           operators.size() <= kMostOperators;
  }

  bool mayJoin(Operation *op, int index) const {
    const Kernel &kernel = kernels[index];
    bool aligned = isElementWise(op);
    forEachSource(op,
                  [&](Value source, bool inHand) { aligned &= inHand || homeOf(source) != index; });
    if (!aligned || (isTiled(kernel.operators.front()) && !isCheap(op)))
      return false;
    llvm::SmallVector<Operation *> joined = kernel.operators;
    joined.push_back(op);
    return fitsOneKernel(joined);
  }

  void place(Operation *op) {
    int index = -1;
    forEachSource(op, [&](Value source, bool) { index = std::max(index, homeOf(source)); });
    if (index < 0 || !mayJoin(op, index)) {
      index = int(kernels.size());
      kernels.emplace_back();
    }
    kernels[index].operators.push_back(op);
    homes[op] = index;
  }

  /// The one other kernel that reads what `index` makes, or -1.
  int onlyUserOf(int index) const {
    llvm::SmallSetVector<int, 2> others;
    for (Operation *op : kernels[index].operators)
      for (Value value : op->getResults()) {
        if (results.contains(value))
          return -1;
        for (Operation *reader : readersOf(value))
          if (homes.lookup(reader) != index)
            others.insert(homes.lookup(reader));
      }
    return others.size() == 1 ? others.front() : -1;
  }

  void mergeIntoUser(int index) {
    Operation *root = kernels[index].operators.front();
    int user = onlyUserOf(index);
    if (user < 0 || kernels[index].merged || kernels[user].merged || !mlir::isa<ir::ConvOp>(root) ||
        !isTiled(root))
      return;
    Kernel &into = kernels[user];
    Operation *first = into.operators.front();
    bool shuffled = mlir::isa<ir::PixelShuffleOp>(first) && homeOf(first->getOperand(0)) == index;

    // Each `take` needs the sum at its own channels, which is one more term.
    int64_t terms = shuffled ? 1 : 0;
    for (Operation *op : llvm::drop_begin(into.operators, shuffled ? 1 : 0)) {
      if (!isCheap(op))
        return;
      for (Value operand : op->getOperands())
        if (homeOf(isViewed(operand) ? operand.getDefiningOp()->getOperand(0) : operand) == index)
          terms += shuffled ? kMostTerms : 1;
    }
    std::optional<SumShape> shape = sumShapeOf(root);
    llvm::SmallVector<Operation *> joined = kernels[index].operators;
    joined.append(into.operators);
    if (!shape || shape->groups > 1 || terms > kMostTerms || !fitsOneKernel(joined))
      return;
    if (terms > 1) // a tiled sum has room for one
      if (Sum sum(*shape); terms * sum.pieces() * sum.powers() > kMostAccumulators)
        return;
    for (Operation *op : kernels[index].operators)
      homes[op] = user;
    if (terms > 1)
      root->setAttr(attr::kTerms, mlir::Builder(graph).getI64IntegerAttr(terms));
    into = {joined, true};
    kernels[index].operators.clear();
  }

  /// Whether `reader`, in another kernel, could compute `value` for itself. A loader repeats that
  /// for each block of columns and each halo, so only a 1×1 one is asked to.
  bool couldRecompute(Value value, Operation *reader) const {
    if (isElementWise(reader))
      return true;
    std::optional<SumShape> sum = isLoadedBy(value, reader) ? sumShapeOf(reader) : std::nullopt;
    return sum && sum->taps() == 1 && sum->outputs <= 256;
  }

  void chooseStored() {
    llvm::SmallVector<Value> optional;
    for (Operation *op : live)
      for (Value value : op->getResults()) {
        llvm::SmallVector<Operation *> readers = readersOf(value);
        llvm::erase_if(readers,
                       [&](Operation *reader) { return homes.lookup(reader) == homeOf(value); });
        if (views.contains(op) || (readers.empty() && !results.contains(value)))
          continue;
        bool needed = results.contains(value) || !isCheapStep(op) ||
                      llvm::any_of(readers, [&](Operation *reader) {
                        return !couldRecompute(value, reader);
                      });
        if (needed)
          stored.insert(op);
        else
          optional.push_back(value);
      }
    for (Value value : optional)
      if (Operation *source = cheapestSource(value).getDefiningOp())
        stored.insert(source);
  }

  /// `value`, or the tensor before it that other kernels should rather read.
  Value cheapestSource(Value value) const {
    auto bytesOf = [](Value tensor) { return storageFor(hullOf(tensor)).bytes; };
    bool loaded =
        llvm::any_of(readersOf(value), [&](Operation *reader) { return !isElementWise(reader); });
    Value best = value, source = value;
    for (int steps = 0; steps < kLongestChain && isCheapStep(source.getDefiningOp()); ++steps) {
      source = source.getDefiningOp()->getOperand(0);
      // Past a merge, the chain's tensors have other shapes than the kernel writes.
      if (isViewed(source) || (homeOf(source) >= 0 && kernels[homeOf(source)].merged &&
                               !stored.contains(source.getDefiningOp())))
        break;
      bool there =
          mlir::isa<mlir::BlockArgument>(source) || stored.contains(source.getDefiningOp());
      if (there)
        return bytesOf(source) <= bytesOf(best) ? source : best;
      if (homeOf(source) != homeOf(value) || source.getDefiningOp()->getNumResults() != 1)
        break;
      if (!loaded && bytesOf(source) < bytesOf(best))
        best = source;
    }
    return best;
  }

  /// Numbers the kernels that store something, and gives every other operator its first user's.
  void annotate() {
    mlir::Builder builder(graph);
    llvm::DenseMap<Operation *, int64_t> numbers;
    int64_t count = 0;
    for (const Kernel &kernel : kernels)
      if (llvm::any_of(kernel.operators, [&](Operation *op) { return stored.contains(op); })) {
        for (Operation *op : kernel.operators)
          numbers[op] = count;
        ++count;
      }
    for (Operation *op : llvm::reverse(live)) {
      int64_t number =
          numbers.contains(op) ? numbers[op] : numbers.lookup(usersOf(op->getResult(0)).back());
      numbers[op] = number;
      op->setAttr(attr::kKernel, builder.getI64IntegerAttr(number));
      if (stored.contains(op))
        op->setAttr(attr::kStored, builder.getUnitAttr());
    }
  }

  ir::GraphOp graph;
  llvm::SmallVector<Operation *> live;
  llvm::DenseSet<Value> results, guarded;
  /// Latest first.
  llvm::DenseMap<Value, llvm::SmallSetVector<Operation *, 2>> users;
  llvm::DenseMap<Operation *, ops::Access> access;
  llvm::DenseSet<Operation *> views, stored;
  llvm::DenseMap<Operation *, int> homes;
  std::vector<Kernel> kernels;
};

struct Fuse : impl::FuseBase<Fuse> {
  void runOnOperation() override {
    for (ir::GraphOp graph : getOperation().getOps<ir::GraphOp>())
      Fusion(graph).run();
  }
};

} // namespace
} // namespace waiops::lowering
