#include "dialect/graph/MlirReader.h"

#include "dialect/check/Certify.h"
#include "dialect/check/FieldRanges.h"
#include "dialect/check/GraphRules.h"
#include "dialect/check/Refusal.h"
#include "dialect/graph/Json.h"
#include "dialect/graph/MlirText.h"
#include "dialect/graph/Writer.h"
#include "dialect/ir/Diagnostics.h"
#include "dialect/ir/ListingConversion.h"
#include "dialect/ir/OperatorTrait.h"

#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

#include <numeric>

namespace waiops {
namespace {

/// Splats and aliases let a short text stand for long lists and many long names, all of which
/// verifying would read, and a listing would copy.
class Expansion {
public:
  explicit Expansion(size_t textBytes) : entriesLeft(double(textBytes) + kMostImpliedEntries) {}

  Status check(mlir::ModuleOp module) {
    Status status = ok();
    module.walk([&](mlir::Operation *op) {
      if (status)
        status = count(op);
    });
    return status;
  }

private:
  Status count(mlir::Operation *op) {
    mlir::NamedAttrList fields(op->getRawDictionaryAttrs());
    op->getName().populateInherentAttrs(op, fields);
    for (mlir::NamedAttribute field : fields) {
      if (auto list = llvm::dyn_cast<mlir::ElementsAttr>(field.getValue())) {
        llvm::ArrayRef<int64_t> shape = list.getShapedType().getShape();
        entriesLeft -=
            std::abs(std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies()));
      } else if (auto array = llvm::dyn_cast<mlir::DenseArrayAttr>(field.getValue())) {
        entriesLeft -= double(array.size());
      } else if (auto parts = llvm::dyn_cast<mlir::ArrayAttr>(field.getValue())) {
        WAIOPS_TRY(countParts(field.getName(), parts));
      }
      if (entriesLeft < 0)
        return loadRefusal(Code::TooLarge, 1, "splats and aliases stand for more than ",
                           kMostImpliedEntries, " entries, which is the most allowed");
    }
    return ok();
  }

  Status countParts(llvm::StringRef key, mlir::ArrayAttr parts) {
    if (key != "inputs" && key != "scalars" && key != ir::kNamesAttr)
      return ok();
    WAIOPS_TRY(checkCount(key, parts.size()));
    for (mlir::Attribute part : parts) {
      entriesLeft -= 1;
      WAIOPS_TRY(countNames(part));
    }
    return ok();
  }

  Status countNames(mlir::Attribute part) {
    if (auto scalar = llvm::dyn_cast<ir::ScalarAttr>(part))
      return countNames(scalar.getName());
    if (auto input = llvm::dyn_cast<ir::InputAttr>(part)) {
      WAIOPS_TRY(countNames(input.getName()));
      return input.getState() ? countNames(input.getState().getLike()) : ok();
    }
    auto name = llvm::dyn_cast<mlir::StringAttr>(part);
    if (!name)
      return ok();
    entriesLeft -= double(name.size());
    return checkEntryRanges(name.str());
  }

  double entriesLeft;
};

/// An operator's verifier runs its bound rule if its results declare bounds. That must wait until
/// the graph is known to be within the caps on the rules' work, so until then they are set aside.
class DeclaredBounds {
public:
  explicit DeclaredBounds(mlir::ModuleOp module) {
    module.walk([&](mlir::Operation *op) {
      for (mlir::Value result : op->getResults())
        if (auto type = llvm::dyn_cast<ir::TensorType>(result.getType());
            type && !type.getBounds().empty()) {
          declared.emplace_back(result, type);
          result.setType(ir::TensorType::get(op->getContext(), type.getChannels(), {}));
        }
    });
  }

  mlir::LogicalResult restoreAndVerify(ir::GraphOp graph) const {
    for (auto [result, type] : declared)
      result.setType(type);
    return declared.empty() ? mlir::success() : mlir::verify(graph);
  }

private:
  std::vector<std::pair<mlir::Value, mlir::Type>> declared;
};

Result<Listing> listingOf(ir::GraphOp graph, Profile profile) {
  WAIOPS_TRY(checkCount("outputs", graph.getOutputOp().getOutputs().size()));
  WAIOPS_ASSIGN(Listing listing, ir::listingOf(graph));
  WAIOPS_TRY(certify(listing, profile));
  // In the IR `meta` is any string, which must not be able to add keys to the graph that holds it.
  if (!listing.meta.empty())
    if (Result<json::Document> meta = json::Document::parse(listing.meta); !meta)
      return inContext("meta", meta.failure());
  return listing;
}

} // namespace

Result<PackedGraph> packMlir(std::string_view text, Profile profile) {
  WAIOPS_TRY(checkMlirText(text));
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<ir::WaiopsDialect>();
  context.printOpOnDiagnostic(false);
  std::optional<Failure> firstError;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &diagnostic) {
    if (!firstError && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      firstError = ir::failureOf(diagnostic);
  });
  auto refusal = [&] {
    return firstError.value_or(loadRefusal(Code::Malformed, 1, "the text is not MLIR"));
  };

  // The lexer stops only at a NUL, which the copy has.
  auto module = mlir::parseSourceString<mlir::ModuleOp>(
      std::string(text), mlir::ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!module)
    return refusal();
  WAIOPS_TRY(Expansion(text.size()).check(*module));
  DeclaredBounds declared(*module);
  if (mlir::failed(mlir::verify(*module)))
    return refusal();

  auto graphs = module->getOps<ir::GraphOp>();
  if (!llvm::hasSingleElement(graphs))
    return loadRefusal(Code::Malformed, 1, "the module has ", llvm::range_size(graphs),
                       " graphs, and must have one waiops.graph");
  WAIOPS_ASSIGN(Listing listing, listingOf(*graphs.begin(), profile));
  if (mlir::failed(declared.restoreAndVerify(*graphs.begin())))
    return refusal();
  return writePacked(listing);
}

} // namespace waiops
