#include "conformance/compare/Specimen.h"

#include "conformance/Play.h"
#include "dialect/graph/Writer.h"
#include "dialect/interpreter/Interpreter.h"
#include "host/compiler/Compiler.h"
#include "runtime/core/Digest.h"

namespace waiops::compare {
namespace {

std::string hashOf(std::string_view graph, std::span<const Decode> decodes) {
  Sha256 hash;
  hash.add(graph);
  for (const Decode &decode : decodes) {
    hash.add(digestOf(decode.inputs));
    for (int64_t scalar : decode.scalars)
      hash.add(joinText(scalar, ","));
  }
  return hash.finish();
}

bool replace(Specimen &specimen, std::optional<Specimen> other) {
  if (!other || other->wrong != specimen.wrong)
    return false;
  specimen = std::move(*other);
  return true;
}

} // namespace

Status interpret(const Graph &graph, std::span<Decode> decodes) {
  Interpreter interpreter(graph);
  for (Decode &decode : decodes) {
    WAIOPS_ASSIGN(decode.expected, interpreter.decode(decode.inputs, decode.scalars));
  }
  return ok();
}

std::optional<Specimen> Judge::examine(const Draft &draft) {
  if (compilations >= mostCompilations)
    return std::nullopt;
  // By way of the text, which is what a vector will hold.
  std::string text = writeText(draft.listing), hash = hashOf(text, draft.decodes);
  if (cleared.contains(hash))
    return std::nullopt;
  std::optional<Specimen> found;
  if (Result<Graph> graph = Graph::load(text, profileOf(runner.mode)))
    found = examine(Specimen{std::make_shared<Graph>(std::move(*graph)), nullptr, draft.decodes});
  if (!found)
    cleared.insert(hash);
  return found;
}

std::optional<Specimen> Judge::examine(Specimen candidate) {
  if (!interpret(*candidate.graph, candidate.decodes))
    return std::nullopt;
  if (!candidate.model) {
    ++compilations;
    Result<Executable> built = runner.build(candidate.graph);
    if (!built)
      return std::nullopt;
    candidate.model = built->model;
  }
  conformance::Played played =
      conformance::play(*candidate.model, runner.sessionOptions(), candidate.decodes);
  if (!played.problem || played.problem->error)
    return std::nullopt;
  candidate.decodes.resize(played.decodes);
  candidate.wrong = candidate.listing().outputs[played.wrongOutput];
  return candidate;
}

bool Judge::adopt(Specimen &specimen, const Draft &draft) {
  return replace(specimen, examine(draft));
}

bool Judge::adopt(Specimen &specimen, std::vector<Decode> decodes) {
  return replace(specimen, examine(Specimen{specimen.graph, specimen.model, std::move(decodes)}));
}

} // namespace waiops::compare
