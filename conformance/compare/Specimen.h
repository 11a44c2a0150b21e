// A case on which a runner differs from the interpreter, and the test that keeps it so while it is
// made smaller. Internal.
#pragma once

#include "conformance/Vector.h"
#include "conformance/compare/Runner.h"
#include "dialect/graph/Reader.h"

#include <set>

namespace waiops::compare {

using conformance::Decode;

struct Specimen {
  std::shared_ptr<const Graph> graph;
  std::shared_ptr<Model> model; ///< The runner's.
  std::vector<Decode> decodes;  ///< With the interpreter's outputs.
  std::string wrong;            ///< The first output that differs.

  const Listing &listing() const { return graph->listing(); }
};

/// A case that is being edited. It views the constants of the graph that it came from, and what
/// loading derived in its listing is still that graph's.
struct Draft {
  Listing listing;
  std::vector<Decode> decodes;
  ListStorage lists;

  ops::Constants hold(std::vector<int64_t> list) {
    return std::span<const int64_t>(lists.emplace_back(std::move(list)));
  }
};

/// Fills in what the interpreter gives for each decode of a sequence.
Status interpret(const Graph &graph, std::span<Decode> decodes);

/// Plays cases as `waiops conform` does. One that is refused, or that fails with an error, is no
/// specimen.
class Judge {
public:
  explicit Judge(const Runner &runner) : runner(runner) {}

  std::optional<Specimen> examine(const Draft &draft);
  /// Compiles the graph only if `candidate` has no model.
  std::optional<Specimen> examine(Specimen candidate);

  /// Replaces `specimen` if the draft is a specimen of the same tensor.
  bool adopt(Specimen &specimen, const Draft &draft);
  /// Likewise, for other arguments to the same graph.
  bool adopt(Specimen &specimen, std::vector<Decode> decodes);

  int64_t compilations = 0;
  /// Once this many graphs are compiled, no more are.
  int64_t mostCompilations = INT64_MAX;

private:
  const Runner &runner;
  std::set<std::string> cleared; ///< Hashes of the drafts that are no specimens.
};

} // namespace waiops::compare
