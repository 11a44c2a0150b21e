#include "test/proofs/LoweredKernel.h"

#include "dialect/graph/Graph.h"
#include "dialect/ir/KernelOps.h"
#include "lowering/passes/Passes.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Pass/PassManager.h>

#include <stdexcept>

namespace waiops::proofs {
namespace {

namespace arith = mlir::arith;
namespace scf = mlir::scf;
using mlir::Operation;
using z3::expr;

void require(bool holds, const llvm::Twine &fault) {
  if (!holds)
    throw std::runtime_error(fault.str());
}

unsigned widthOf(const expr &x) { return x.get_sort().bv_size(); }
expr signExtended(const expr &x, unsigned bits) { return z3::sext(x, bits - widthOf(x)); }
expr zeroExtended(const expr &x, unsigned bits) { return z3::zext(x, bits - widthOf(x)); }

/// The meaning of arith and scf is restated here, so that none of it comes from the lowering.
class Translation {
public:
  Translation(Prover &prover, const ColumnInputs &inputs) : prover(prover), inputs(inputs) {}

  expr ofBody(mlir::Block &body) {
    require(body.getNumArguments() == 2 + inputs.sums.size(), "the body takes other sums");
    for (mlir::BlockArgument argument : body.getArguments()) {
      unsigned index = argument.getArgNumber();
      set(argument, index < 2 ? fresh("position", 32) : inputs.sums[index - 2]);
    }
    run(body);
    require(written.has_value(), "the body writes nothing");
    return *written;
  }

private:
  expr fresh(const char *name, unsigned bits) {
    return prover.fresh(name, prover.context().bv_sort(bits));
  }
  expr number(int64_t value, unsigned bits) { return prover.context().bv_val(value, bits); }
  expr of(mlir::Value value) { return values.at(value.getImpl()); }
  void set(mlir::Value value, const expr &x) {
    require(widthOf(x) == value.getType().getIntOrFloatBitWidth(), "a value has another width");
    values.insert_or_assign(value.getImpl(), x);
  }

  void run(mlir::Block &block) {
    for (Operation &op : block.without_terminator())
      llvm::TypeSwitch<Operation *>(&op)
          .Case([&](ir::WriteOp write) {
            require(!written, "the body writes twice");
            expr low = of(write.getWords().front()), high = of(write.getWords().back());
            written = write.getWords().size() == 2 ? z3::concat(high, low) : signExtended(low, 64);
          })
          .Case([&](scf::ForOp loop) { longDivision(loop); })
          .Case<arith::MulSIExtendedOp, arith::MulUIExtendedOp>([&](auto both) {
            auto *extend = mlir::isa<arith::MulSIExtendedOp>(op) ? signExtended : zeroExtended;
            expr product = extend(of(both.getLhs()), 64) * extend(of(both.getRhs()), 64);
            set(both.getLow(), product.extract(31, 0));
            set(both.getHigh(), product.extract(63, 32));
          })
          .Default([&](Operation *) { set(op.getResult(0), valueOf(&op)); });
  }

  expr valueOf(Operation *op) {
    require(op->getNumResults() == 1, "no meaning for " + op->getName().getStringRef());
    unsigned bits = op->getResult(0).getType().getIntOrFloatBitWidth();
    if (auto constant = mlir::dyn_cast<arith::ConstantIntOp>(op))
      return number(constant.value(), bits);
    if (auto list = mlir::dyn_cast<ir::PerColumnOp>(op))
      return number(list.getValues()[inputs.column], bits);
    if (auto read = mlir::dyn_cast<ir::ReadOp>(op)) {
      prover.claim(of(read.getChannel()) == number(inputs.column, 32), "it reads its own channel");
      expr element = inputs.elements.at(ir::bufferOf(read.getBuffer()).getLabel().str());
      return read.getHigh() ? element.extract(63, 32) : element.extract(31, 0);
    }
    if (auto select = mlir::dyn_cast<arith::SelectOp>(op))
      return z3::ite(of(select.getCondition()) == 1, of(select.getTrueValue()),
                     of(select.getFalseValue()));
    if (auto test = mlir::dyn_cast<arith::CmpIOp>(op))
      return z3::ite(holds(test), number(1, 1), number(0, 1));
    if (mlir::isa<arith::ExtSIOp>(op))
      return signExtended(of(op->getOperand(0)), bits);
    if (mlir::isa<arith::ExtUIOp>(op))
      return zeroExtended(of(op->getOperand(0)), bits);
    if (mlir::isa<arith::TruncIOp>(op))
      return of(op->getOperand(0)).extract(bits - 1, 0);
    require(op->getNumOperands() == 2, "no meaning for " + op->getName().getStringRef());
    return binary(op->getName().stripDialect(), of(op->getOperand(0)), of(op->getOperand(1)));
  }

  expr holds(arith::CmpIOp test) {
    expr a = of(test.getLhs()), b = of(test.getRhs());
    switch (test.getPredicate()) {
    case arith::CmpIPredicate::eq:
      return a == b;
    case arith::CmpIPredicate::slt:
      return a < b;
    case arith::CmpIPredicate::ult:
      return z3::ult(a, b);
    default:
      throw std::runtime_error("no meaning for this comparison");
    }
  }

  expr binary(llvm::StringRef name, const expr &a, const expr &b) {
    if (name == "divui" || name == "remui") {
      Division division = divide(zeroExtended(a, 64), zeroExtended(b, 64));
      return (name == "divui" ? division.quotient : division.remainder).extract(widthOf(a) - 1, 0);
    }
    if (name.starts_with("sh"))
      prover.claim(z3::ult(b, int(widthOf(a))), "a shift is defined");
    const std::map<llvm::StringRef, expr> meanings{{"addi", a + b},
                                                   {"subi", a - b},
                                                   {"muli", a * b},
                                                   {"andi", a & b},
                                                   {"ori", a | b},
                                                   {"xori", a ^ b},
                                                   {"shli", z3::shl(a, b)},
                                                   {"shrsi", z3::ashr(a, b)},
                                                   {"shrui", z3::lshr(a, b)},
                                                   {"minsi", z3::ite(a < b, a, b)},
                                                   {"maxsi", z3::ite(a < b, b, a)}};
    require(meanings.contains(name), "no meaning for " + name);
    return meanings.at(name);
  }

  Division divide(const expr &n, const std::optional<expr> &d) {
    require(inputs.division.has_value(), "the body divides");
    prover.claim(n == inputs.division->n && d.value_or(inputs.division->d) == inputs.division->d,
                 "the right values are divided");
    return *inputs.division;
  }

  /// The only loop there can be. It is held to 64 steps of schoolbook division, from any state.
  void longDivision(scf::ForOp loop) {
    require(loop.getNumResults() == 4, "a loop that is no division");
    auto pair = [&](auto words, int first) {
      return z3::concat(of(words[first + 1]), of(words[first]));
    };
    auto setPair = [&](auto words, int first, const expr &x) {
      set(words[first], x.extract(31, 0));
      set(words[first + 1], x.extract(63, 32));
    };
    Division division = divide(pair(loop.getInitArgs(), 0), std::nullopt);
    expr d = division.d; // the step below is held to this divisor
    prover.claim(of(loop.getLowerBound()) == 0 && of(loop.getUpperBound()) == 64 &&
                     of(loop.getStep()) == 1 && pair(loop.getInitArgs(), 2) == 0,
                 "a division takes 64 steps");

    expr digits = fresh("digits", 64), rest = fresh("rest", 64);
    setPair(loop.getRegionIterArgs(), 0, digits);
    setPair(loop.getRegionIterArgs(), 2, rest);
    run(*loop.getBody());
    expr brought = z3::concat(rest, digits.extract(63, 63)),
         goes = z3::uge(brought, z3::zext(d, 1));
    expr left = z3::ite(goes, brought - z3::zext(d, 1), brought);
    expr next = z3::concat(digits.extract(62, 0), z3::ite(goes, number(1, 1), number(0, 1)));
    prover.claim(
        z3::implies(z3::ult(rest, d), pair(loop.getYieldedValues(), 0) == next &&
                                          z3::zext(pair(loop.getYieldedValues(), 2), 1) == left),
        "a step of division is right");

    setPair(loop.getResults(), 0, division.quotient);
    setPair(loop.getResults(), 2, division.remainder);
  }

  Prover &prover;
  const ColumnInputs &inputs;
  std::map<const void *, expr> values;
  std::optional<expr> written;
};

Graph loaded(const std::string &text) {
  Result<Graph> graph = Graph::load(text);
  if (!graph)
    throw std::runtime_error(graph.failure().describe());
  return std::move(*graph);
}

} // namespace

struct LoweredKernel::State {
  Graph graph;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  ir::KernelOp kernel;

  int64_t contraction(llvm::StringRef field) {
    require(kernel.getContraction().has_value(), "the kernel is not tiled");
    return kernel.getContractionAttr().getAs<mlir::IntegerAttr>(field).getInt();
  }
};

LoweredKernel::LoweredKernel(const std::string &graph, const std::string &target,
                             const std::string &mode)
    : state(std::make_unique<State>(State{loaded(graph)})) {
  state->module = state->graph.module().clone();
  mlir::PassManager passes(state->module->getContext());
  lowering::addDecisionPasses(passes, {target, mode});
  lowering::addKernelPasses(passes, {});
  require(mlir::succeeded(passes.run(*state->module)), "the lowering fails");
  state->module->walk([&](ir::KernelOp kernel) {
    if (kernel.getStage() != ir::stage::kCompute)
      return;
    // A tiled kernel has a copy for each range of picture sizes, and they have one body.
    require(!state->kernel || kernel.getContraction(), "there are several kernels");
    state->kernel = kernel;
  });
  require(state->kernel, "there is no kernel");
}

LoweredKernel::~LoweredKernel() = default;

expr LoweredKernel::result(Prover &prover, const ColumnInputs &inputs) const {
  return Translation(prover, inputs).ofBody(state->kernel.getBody().front());
}

int LoweredKernel::count(std::string_view operation) const {
  int found = 0;
  state->kernel.getBody().walk(
      [&](Operation *op) { found += op->getName().getStringRef() == llvm::StringRef(operation); });
  return found;
}

bool LoweredKernel::hasInt64() const {
  bool found = false;
  state->kernel.getBody().walk([&](Operation *op) {
    found |= llvm::any_of(op->getResultTypes(), [](mlir::Type type) { return type.isInteger(64); });
  });
  return found;
}

lowering::Storage LoweredKernel::activationLimbs() const {
  return {state->contraction("limbs"), state->contraction("offset")};
}

int64_t LoweredKernel::weightLimbs() const { return state->contraction("weight_limbs"); }

void LoweredKernel::replace(std::string_view operation, std::string_view replacement) {
  require(count(operation) > 0, "the body has no " + llvm::Twine(operation));
  state->kernel.getBody().walk([&](Operation *op) {
    if (op->getName().getStringRef() != llvm::StringRef(operation))
      return;
    mlir::OperationState other(op->getLoc(), replacement, op->getOperands(), op->getResultTypes());
    op->replaceAllUsesWith(mlir::OpBuilder(op).create(other));
    op->erase();
  });
}

} // namespace waiops::proofs
