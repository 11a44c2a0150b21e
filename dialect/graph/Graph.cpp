#include "dialect/graph/Graph.h"

#include "dialect/check/Certify.h"
#include "dialect/check/Rows.h"
#include "dialect/graph/MlirReader.h"
#include "dialect/graph/Reader.h"
#include "dialect/graph/Writer.h"
#include "dialect/ir/ListingConversion.h"
#include "runtime/core/File.h"

#include <filesystem>

namespace waiops {

struct Graph::Storage {
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Listing listing;
  Profile profile = Profile::Acc64;
};

namespace {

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
  WAIOPS_ASSIGN(storage->listing, ir::listingOf(*storage->module->getOps<ir::GraphOp>().begin()));
  return Graph(std::move(storage));
} catch (const std::bad_alloc &) {
  return noMemoryToLoad();
}

Result<Graph> Graph::loadFile(const std::string &path, Profile profile) {
  std::error_code error; // readFile words it better
  if (uint64_t size = std::filesystem::file_size(path, error); !error)
    WAIOPS_TRY(checkFileSize(size));
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, readFile(path, ops::kMaxFileBytes));
  return load(asText(bytes), profile);
}

Result<Graph> Graph::fromMlir(std::string_view text, Profile profile) try {
  // By way of a file, it meets every step of loading, and its IR is what any other graph's is.
  WAIOPS_ASSIGN(PackedGraph packed, packMlir(text, profile));
  return load(packed.bytes, profile);
} catch (const std::bad_alloc &) {
  return noMemoryToLoad();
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
