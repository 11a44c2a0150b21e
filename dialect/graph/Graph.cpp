#include "dialect/graph/Graph.h"

#include "dialect/check/Certify.h"
#include "dialect/check/GraphRules.h"
#include "dialect/check/Refusal.h"
#include "dialect/check/Rows.h"
#include "dialect/graph/Json.h"
#include "dialect/graph/MlirText.h"
#include "dialect/graph/Reader.h"
#include "dialect/graph/Writer.h"
#include "dialect/ir/Diagnostics.h"
#include "dialect/ir/ListingConversion.h"
#include "runtime/core/File.h"

#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

#include <filesystem>
#include <numeric>

namespace waiops {

struct Graph::Storage {
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Listing listing;
  Profile profile = Profile::Acc64;
};

namespace {

Result<Listing> listingOf(mlir::ModuleOp module) {
  auto graphs = module.getOps<ir::GraphOp>();
  if (!llvm::hasSingleElement(graphs))
    return loadRefusal(Code::Malformed, 1, "the module has ", llvm::range_size(graphs),
                       " graphs, and must have one waiops.graph");
  return ir::listingOf(*graphs.begin());
}

/// In the IR `meta` is any string, which must not be able to add keys to the graph that holds it.
Status checkMeta(const std::string &meta) {
  if (meta.empty())
    return ok();
  Result<json::Document> document = json::Document::parse(meta);
  return document ? ok() : inContext("meta", document.failure());
}

/// Splats and aliases let a short text stand for long lists, all of which verifying would read.
Status checkExpansion(mlir::ModuleOp module, size_t textBytes) {
  constexpr double kMostImpliedEntries = 1 << 24;
  double entries = 0;
  int64_t channels = 0;
  module.walk([&](mlir::Operation *op) {
    for (mlir::NamedAttribute field : op->getAttrDictionary())
      if (auto list = llvm::dyn_cast<mlir::ElementsAttr>(field.getValue())) {
        llvm::ArrayRef<int64_t> shape = list.getShapedType().getShape();
        entries += std::abs(std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies()));
      } else if (auto array = llvm::dyn_cast<mlir::DenseArrayAttr>(field.getValue())) {
        entries += double(array.size());
      }
    for (mlir::Type type : op->getResultTypes())
      if (auto tensor = llvm::dyn_cast<ir::TensorType>(type))
        channels += tensor.getChannels();
  });
  if (entries > double(textBytes) + kMostImpliedEntries)
    return loadRefusal(Code::TooLarge, 1, "splats and aliases stand for more than ",
                       int64_t(kMostImpliedEntries), " entries, which is the most allowed");
  return checkTotalChannels(channels);
}

TensorBounds boundsOf(const ListedTensor &tensor) {
  return {tensor.name, forEachChannel(tensor.bounds, tensor.channels)};
}

} // namespace

Interval TensorBounds::hull() const { return hullOf(channels); }

Graph::Graph(std::unique_ptr<Storage> storage) : storage(std::move(storage)) {}
Graph::Graph(Graph &&) noexcept = default;
Graph &Graph::operator=(Graph &&) noexcept = default;
Graph::~Graph() = default;

Result<Graph> Graph::load(std::string_view bytes, Profile profile) try {
  ListStorage lists;
  WAIOPS_ASSIGN(Listing written, readListing(bytes, lists));
  WAIOPS_ASSIGN(Profile narrowest, certify(written, profile));

  auto storage = std::make_unique<Storage>();
  storage->profile = narrowest;
  storage->module = ir::buildModule(storage->context, written);
  WAIOPS_ASSIGN(storage->listing, listingOf(*storage->module));
  return Graph(std::move(storage));
} catch (const std::bad_alloc &) {
  return Failure{Code::DeviceLimit, "there is not enough memory to load the graph"};
}

Result<Graph> Graph::loadFile(const std::string &path, Profile profile) {
  std::error_code error; // readFile words it better
  if (uint64_t size = std::filesystem::file_size(path, error); !error)
    WAIOPS_TRY(checkFileSize(size));
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, readFile(path, ops::kMaxFileBytes));
  return load(asText(bytes), profile);
}

Result<Graph> Graph::fromMlir(std::string_view text, Profile profile) {
  WAIOPS_TRY(checkMlirText(text));
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<ir::WaiopsDialect>();
  context.printOpOnDiagnostic(false);
  std::optional<Failure> firstError;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &diagnostic) {
    if (!firstError && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      firstError = ir::failureOf(diagnostic);
  });
  std::string terminated(text); // the lexer stops at a NUL
  auto module = mlir::parseSourceString<mlir::ModuleOp>(
      terminated, mlir::ParserConfig(&context, /*verifyAfterParse=*/false));
  if (module)
    WAIOPS_TRY(checkExpansion(*module, text.size()));
  if (!module || mlir::failed(mlir::verify(*module)))
    return firstError.value_or(loadRefusal(Code::Malformed, 1, "the text is not MLIR"));

  WAIOPS_ASSIGN(Listing listing, listingOf(*module));
  WAIOPS_TRY(checkMeta(listing.meta));
  // By way of a file, it meets every step of loading, and its IR is what any other graph's is.
  return load(writePacked(listing).bytes, profile);
}

std::string Graph::toJson() const { return writeText(storage->listing); }
PackedGraph Graph::toPacked() const { return writePacked(storage->listing); }

std::string Graph::toMlir() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module().print(stream, mlir::OpPrintingFlags().assumeVerified());
  return text;
}

const std::vector<InputDeclaration> &Graph::inputs() const { return storage->listing.inputs; }
const std::vector<ScalarDeclaration> &Graph::scalars() const { return storage->listing.scalars; }
std::string Graph::meta() const { return storage->listing.meta; }
Profile Graph::profile() const { return storage->profile; }
mlir::ModuleOp Graph::module() const { return *storage->module; }
const Listing &Graph::listing() const { return storage->listing; }

std::vector<TensorBounds> Graph::outputs() const {
  std::vector<TensorBounds> all;
  for (int output : listing().outputTensors)
    all.push_back(boundsOf(listing().tensors[output]));
  return all;
}

Certificate Graph::certificate() const {
  Certificate certificate{profile()};
  for (const Node &node : listing().nodes) {
    OperatorBounds entry{std::string(nameOf(node.op))};
    for (size_t result = 0; result < node.out.size(); ++result)
      entry.results.push_back(boundsOf(listing().tensors[node.firstResult + result]));
    certificate.operators.push_back(std::move(entry));
  }
  return certificate;
}

fb::SignatureT signatureOf(const Graph &graph) {
  Walk walk(graph.listing());
  auto rows = std::make_unique<fb::RowTableT>(recordRows(graph.listing(), walk));
  fb::SignatureT signature = std::move(walk).takeSignature();
  signature.rows = std::move(rows);
  return signature;
}

} // namespace waiops
