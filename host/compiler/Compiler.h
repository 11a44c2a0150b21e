// The toolchain of a program that has LLVM, and the ways in which a graph reaches it. Internal.
#pragma once

#include "dialect/graph/Graph.h"
#include "host/run/Toolchain.h"

namespace waiops::host {

constexpr Profile profileOf(Mode mode) {
  return mode == Mode::Acc32 ? Profile::Acc32 : Profile::Acc64;
}

class Compiler : public Toolchain {
public:
  Result<std::vector<uint8_t>> read(const std::string &path) const override;
  Result<std::vector<uint8_t>> compile(std::string_view graph, const Target &target,
                                       const GraphOptions &options) const override;
  Result<std::unique_ptr<Model>> interpret(std::string_view graph,
                                           const GraphOptions &options) const override;
};

/// From a graph file, from MLIR, or from a bundle's source.
Result<Graph> loadAnyGraph(const std::string &path, Mode mode);

} // namespace waiops::host
