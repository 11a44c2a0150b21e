#include "lowering/Compile.h"

#include "dialect/graph/Graph.h"
#include "dialect/ir/ListingConversion.h"
#include "lowering/export/CpuVariant.h"
#include "lowering/export/KnownAnswerTest.h"
#include "lowering/export/VulkanVariant.h"
#include "lowering/passes/Passes.h"
#include "lowering/program/GraphFacts.h"
#include "runtime/core/Bundle.h"
#include "runtime/core/TileTable.h"

#include <llvm/Support/ThreadPool.h>
#include <mlir/Pass/PassManager.h>

namespace waiops {

using namespace lowering;

namespace {

/// One variant's way from the graph to kernels, on a copy in a context of its own.
class Lowering {
public:
  static Result<Lowering> decide(const Graph &graph, const SelectTargetOptions &target,
                                 bool optimise = true) {
    Lowering lowering(graph, optimise);
    WAIOPS_TRY(lowering.run(
        [&](mlir::PassManager &passes) { addDecisionPasses(passes, target, optimise); }));
    return lowering;
  }

  std::vector<OperatorReport> report() const {
    std::vector<OperatorReport> reports;
    for (mlir::Operation &op : operatorsOf(*module.get().getOps<ir::GraphOp>().begin()))
      reports.push_back({textAt(&op, attr::kForm).str(), textAt(&op, attr::kReason).str(),
                         int(numberAt(&op, attr::kLimbs, 1)),
                         int(numberAt(&op, attr::kKernel, -1))});
    return reports;
  }

  Result<fb::VariantT> emit(const PackedGraph &source, const ChooseTilesOptions &tiles,
                            llvm::ThreadPoolInterface &threads) {
    WAIOPS_TRY(run([&](mlir::PassManager &passes) { addKernelPasses(passes, tiles, optimise); }));
    Machine machine = machineOf(*module);
    ir::ProgramOp program = *module->getOps<ir::ProgramOp>().begin();
    return machine.target.backend == Target::Backend::Cpu
               ? exportCpuVariant(program, machine, source, threads)
               : exportVulkanVariant(program, machine, source);
  }

private:
  Lowering(const Graph &graph, bool optimise)
      : context(std::make_unique<mlir::MLIRContext>(mlir::MLIRContext::Threading::DISABLED)),
        module(ir::buildModule(*context, graph.listing())), optimise(optimise) {}

  Status run(llvm::function_ref<void(mlir::PassManager &)> add) {
    std::string error;
    mlir::ScopedDiagnosticHandler handler(context.get(), [&](mlir::Diagnostic &diagnostic) {
      if (error.empty())
        error = diagnostic.str();
    });
    // Verifying a graph runs its bound rules again, and SPIRV-Tools checks what comes out.
    mlir::PassManager passes(context.get());
    passes.enableVerifier(false);
    add(passes);
    if (mlir::failed(passes.run(*module)))
      return Failure{Code::Internal, "the lowering failed: " + error};
    return ok();
  }

  std::unique_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  bool optimise;
};

struct Job {
  SelectTargetOptions target;
  ChooseTilesOptions tiles;
  std::vector<OperatorReport> operators;
  Result<fb::VariantT> variant = Failure{Code::Internal, "the variant was not built"};
};

SelectTargetOptions selectionOf(const Target &target, Mode mode, bool lanes) {
  return {toJson(target), std::string(nameOf(mode)), lanes};
}

/// Best first. A variant that relies on a lane layout always has a portable one after it.
std::vector<Job> jobsFor(const CompileOptions &options) {
  std::vector<Job> jobs;
  const Tuning &tuning = options.tuning;
  auto add = [&](const SelectTargetOptions &target) {
    if (tuning.candidates == 0)
      jobs.push_back({target, {options.tileTable}});
    for (int rank = 0; rank < tuning.candidates; ++rank)
      jobs.push_back({target, {options.tileTable, rank, tuning.height, tuning.width}});
  };
  for (const Target &target : options.targets) {
    bool lanes = options.laneLayouts && Machine{target}.mayKnowLanes();
    if (lanes)
      add(selectionOf(target, options.mode, true));
    add(selectionOf(target, options.mode, false));
    if (tuning.candidates > 0)
      break;
  }
  return jobs;
}

Result<fb::VariantT> build(Job &job, const Graph &graph, const PackedGraph &source, bool optimise,
                           llvm::ThreadPoolInterface &threads) {
  WAIOPS_ASSIGN(Lowering lowering, Lowering::decide(graph, job.target, optimise));
  job.operators = lowering.report();
  WAIOPS_ASSIGN(fb::VariantT variant, lowering.emit(source, job.tiles, threads));
  if (job.tiles.candidate >= 0)
    variant.name += "/" + std::to_string(job.tiles.candidate);
  return variant;
}

Status checkOptions(const CompileOptions &options) {
  if (options.targets.empty())
    return Failure{Code::Usage, "there is no target to compile for"};
  WAIOPS_TRY(parseTileTable(options.tileTable));
  return ok();
}

} // namespace

Result<Compilation> compile(const Graph &graph, const CompileOptions &options) {
  WAIOPS_TRY(checkOptions(options));
  PackedGraph source = graph.toPacked();
  fb::BundleT bundle;
  bundle.compiler = "waiops " WAIOPS_VERSION;
  bundle.signature = std::make_unique<fb::SignatureT>(signatureOf(graph));

  std::vector<Job> jobs = jobsFor(options);
  {
    llvm::DefaultThreadPool threads(llvm::hardware_concurrency(options.threads));
    for (Job &job : jobs)
      threads.async([&] { job.variant = build(job, graph, source, options.optimise, threads); });
    std::shared_future<void> answered = threads.async([&] {
      if (options.knownAnswer)
        bundle.known_answer = makeKnownAnswer(graph, *bundle.signature);
    });
    threads.wait();
    answered.get(); // or running out of memory there would only leave the answer out
  }
  for (Job &job : jobs) {
    if (!job.variant)
      return job.variant.failure();
    bundle.variants.push_back(std::make_unique<fb::VariantT>(std::move(*job.variant)));
  }
  bundle.source.assign(source.bytes.begin(), source.bytes.end());
  return Compilation{sealBundle(bundle), std::move(jobs.front().operators)};
}

Result<std::vector<OperatorReport>> explain(const Graph &graph, const Target &target, Mode mode) {
  WAIOPS_ASSIGN(Lowering lowering, Lowering::decide(graph, selectionOf(target, mode, false)));
  return lowering.report();
}

void registerLoweringPasses() {
  registerPipelines();
  registerEmitNativePass();
}

} // namespace waiops
