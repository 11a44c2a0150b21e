// An ONNX file as plain data. Protocol Buffers stay behind this header. Internal.
#pragma once

#include "dialect/import/onnx/Constant.h"
#include "runtime/core/Status.h"

#include <map>

namespace waiops::importer::onnx {

/// A tensor is decoded when a node first needs it, so that a fault in it is that node's.
using LazyConstant = std::function<Constant()>;

struct Attribute {
  std::string text;
  LazyConstant value; ///< A number, a list of numbers or a tensor; empty for anything else.
};

struct Node {
  std::string name; ///< Fit to be shown, as is `op`.
  std::string op;   ///< After its domain and a dot, unless that is the standard one.
  std::vector<std::string> in, out;
  std::map<std::string, Attribute, std::less<>> attributes;
};

struct DeclaredInput {
  std::string name;
  Type type;
  std::optional<Dims> dims; ///< A symbolic one is 0.
};

struct Model {
  int64_t storedBytes = 0; ///< Of its file and its external data.
  std::vector<std::string> externalFiles;
  int64_t opset = 0;
  std::vector<DeclaredInput> inputs; ///< Those that are not initialisers.
  std::vector<std::string> outputs;
  std::map<std::string, LazyConstant> initialisers;
  std::vector<Node> nodes;

  /// Those on which an output depends, in order.
  std::vector<const Node *> neededNodes() const;
};

/// TooLarge if there are more than `most`.
Status checkCount(int64_t count, int64_t most, std::string_view what);

/// External data is looked for beside `path`.
Result<Model> parseModel(std::string_view bytes, const std::string &path);

} // namespace waiops::importer::onnx
