#include "conformance/compare/Recording.h"

namespace waiops::compare {

using namespace conformance;

Vector vectorOf(std::string id, const Graph &graph) {
  return {.id = std::move(id), .graph = graph.toJson(), .profile = graph.profile()};
}

Result<Vector> readRecording(const std::string &path) {
  WAIOPS_ASSIGN(std::vector<VectorLine> lines, readVectorLines({&path, 1}));
  WAIOPS_ASSIGN(Vector vector, lines[0].parse());
  if (lines.size() > 1)
    return Failure{Code::File, joinText(inQuotes(path), " has ", lines.size(),
                                        " vectors, and a recording is one; `waiops conform` "
                                        "runs many")};
  std::erase_if(vector.decodes, [](const Decode &decode) { return !decode.expected; });
  if (vector.decodes.empty())
    return Failure{Code::File, inQuotes(path) + " has no decode with outputs to replay"};
  return vector;
}

} // namespace waiops::compare
