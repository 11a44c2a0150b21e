// Conformance vectors (SPEC §7), and the JSON Lines files that hold them. Internal.
#pragma once

#include "dialect/ops/Interval.h"
#include "dialect/ops/Profile.h"
#include "host/files/Text.h"
#include "host/run/Model.h"
#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace waiops::conformance {

using namespace host;

struct Decode {
  std::vector<Tensor> inputs;
  std::vector<int64_t> scalars;
  /// The outputs, or a refusal whose site may be empty.
  Result<std::vector<Tensor>> expected = std::vector<Tensor>();
  /// In a recording: what the test runner gave. It is evidence, and nothing is held to it.
  std::optional<Result<std::vector<Tensor>>> observed;
};

/// A decode's arguments, for a session.
Frame frameOf(const Decode &decode);
std::vector<Tensor> widened(std::span<const Array> arrays);

struct Vector {
  std::string id;
  std::string graph;           ///< The graph file's bytes.
  std::optional<Code> refusal; ///< Of the load, at acc64.
  std::optional<Profile> profile;
  std::optional<std::vector<std::vector<Interval>>> bounds;
  std::vector<Decode> decodes;
  std::vector<std::string> runners; ///< In a recording: the test runner, and the reference.

  /// Gives each expected refusal the site that has its place in `sites`, if there is one.
  void expectSites(std::span<const std::string> sites);
  /// A line of a vector file. The graph must be JSON and must load, and there must be no `bounds`.
  std::string toLine() const;
};

/// One line of a vector file.
struct VectorLine {
  std::string file;
  int64_t number = 0; ///< From 1.
  std::string text;

  /// A failure names the file, the line and the cause.
  Result<Vector> parse() const;
};

/// The lines that are not blank, of files and of the .jsonl files in and below folders, which are
/// taken in name order. Finding none is an error.
Result<std::vector<VectorLine>> readVectorLines(std::span<const std::string> paths);

} // namespace waiops::conformance
