// A loaded graph: every step of SPEC §5 has passed. Internal; free of MLIR.
#pragma once

#include "dialect/ops/Declarations.h"
#include "dialect/ops/Profile.h"
#include "runtime/core/Status.h"

#include <map>
#include <memory>
#include <vector>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace waiops {

namespace fb {
struct SignatureT;
} // namespace fb

struct Listing;

struct TensorBounds {
  std::string name;
  std::vector<Interval> channels;

  /// Over all channels.
  Interval hull() const;
};

struct OperatorBounds {
  std::string op; ///< As SPEC §4 names it.
  std::vector<TensorBounds> results;
};

struct Certificate {
  Profile profile = Profile::Acc64; ///< The narrowest that the graph meets.
  std::vector<OperatorBounds> operators;
};

/// A graph in its packed spelling.
struct PackedGraph {
  std::string bytes;
  /// Where each `dense_resource` starts in `bytes`, by name: a multiple of 8. Its elements are as
  /// wide as ops::Constants::elementBytes says.
  std::map<std::string, uint64_t, std::less<>> offsetBytes;
};

/// Owns a single-threaded MLIR context and the module in it. Threads may share a const Graph, as
/// long as none creates IR in that context.
class Graph {
public:
  /// From the bytes of a graph file in either spelling, which need not outlive the call.
  static Result<Graph> load(std::string_view bytes, Profile profile = Profile::Acc64);
  /// As `load`; a file past the size limit is refused unread.
  static Result<Graph> loadFile(const std::string &path, Profile profile = Profile::Acc64);
  /// From a module that holds one `waiops.graph`, with or without bounds.
  static Result<Graph> fromMlir(std::string_view text, Profile profile = Profile::Acc64);

  Graph(Graph &&) noexcept;
  Graph &operator=(Graph &&) noexcept;
  ~Graph();

  /// The same graph always gives the same bytes.
  std::string toJson() const;
  PackedGraph toPacked() const;
  std::string toMlir() const;

  /// State inputs too.
  const std::vector<InputDeclaration> &inputs() const;
  const std::vector<ScalarDeclaration> &scalars() const;
  std::vector<TensorBounds> outputs() const;
  /// A JSON object, or empty when the graph has none.
  std::string meta() const;

  /// The narrowest profile that the graph meets.
  Profile profile() const;
  Certificate certificate() const;

  /// Holds one certified `waiops.graph`. Clone it before rewriting it.
  mlir::ModuleOp module() const;
  /// That graph, read back from the IR for code that has no use for MLIR.
  const Listing &listing() const;

private:
  struct Storage;
  explicit Graph(std::unique_ptr<Storage> storage);

  std::unique_ptr<Storage> storage;
};

/// The graph's interface and its shape table, as a bundle records them.
fb::SignatureT signatureOf(const Graph &graph);

} // namespace waiops
