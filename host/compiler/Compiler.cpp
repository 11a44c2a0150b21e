#include "host/compiler/Compiler.h"

#include "dialect/graph/Outline.h"
#include "host/compiler/BuildIdentity.h"
#include "host/compiler/BundleCache.h"
#include "host/compiler/InterpreterModel.h"
#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "host/terminal/Activity.h"
#include "lowering/Compile.h"
#include "runtime/core/Bundle.h"
#include "runtime/core/File.h"

#include <chrono>
#include <filesystem>

namespace waiops::host {
namespace {

Status previewGraph(std::string_view file, const GraphOptions &options) {
  if (!options.preview)
    return ok();
  WAIOPS_ASSIGN(std::shared_ptr<Outline> outline, Outline::read(file));
  Interface interface(outline->signature());
  interface.admits = [outline](std::span<const Shape> shapes, std::span<const int64_t> values) {
    return outline->admits({shapes, values});
  };
  Status status = options.preview(interface);
  // A graph's refusal comes before its decode's, but nothing past a limit waits for the proof.
  if (!status && isRefusal(status.failure().code) && !status.failedWith(Code::TooLarge))
    WAIOPS_TRY(outline->judge(profileOf(options.mode)));
  return status;
}

Result<std::vector<uint8_t>> compileAfresh(std::string_view file, const Target &target,
                                           const GraphOptions &options) {
  using namespace std::chrono;
  WAIOPS_TRY(previewGraph(file, options));
  Activity compiling("compiling");
  steady_clock::time_point start = steady_clock::now();
  WAIOPS_ASSIGN(Graph graph, Graph::load(file, profileOf(options.mode)));
  WAIOPS_ASSIGN(Compilation compilation, compile(graph, {.targets = {target},
                                                         .mode = options.mode,
                                                         .tileTable = options.tileTable,
                                                         .tuning = options.tuning,
                                                         .threads = options.threads}));
  options.trace(joinText("compiled for ", target.name, " in ",
                         duration_cast<milliseconds>(steady_clock::now() - start).count(), " ms"));
  return std::move(compilation.bundle);
}

/// A pipe has no extension to go by. Neither spelling of a graph file starts as MLIR does.
bool isMlir(const std::string &path, std::string_view text) {
  if (std::string extension = extensionOf(path);
      extension == ".mlir" || extension == ".json" || extension == ".wai")
    return extension == ".mlir";
  if (text.substr(0, 8).find('\0') != std::string_view::npos) // a packed file starts with any byte
    return false;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  return std::ranges::any_of(
      std::array{"module", "waiops.graph", "//", "!", "#", "\"builtin.module\""},
      [&](const char *start) { return text.starts_with(start); });
}

} // namespace

Result<std::vector<uint8_t>> Compiler::read(const std::string &path) const {
  constexpr uint64_t kMostBytes = uint64_t{1} << 31;
  std::error_code unsized;
  if (uint64_t size = std::filesystem::file_size(path, unsized); !unsized && size > kMostBytes)
    WAIOPS_TRY(Graph::loadFile(path)); // which words the refusal
  return readFile(path, kMostBytes);
}

Result<std::vector<uint8_t>> Compiler::compile(std::string_view graph, const Target &target,
                                               const GraphOptions &options) const {
  if (options.cacheFolder.empty() || buildIdentity().empty())
    return compileAfresh(graph, target, options);
  BundleCache cache(options.cacheFolder);
  std::string key = BundleCache::keyOf(
      {buildIdentity(), toJson(target), nameOf(options.mode), options.tileTable, graph});
  if (std::optional<std::vector<uint8_t>> bundle = cache.find(key)) {
    options.trace("cache hit: " + cache.pathOf(key));
    return std::move(*bundle);
  }
  options.trace("cache miss: " + cache.pathOf(key));
  WAIOPS_ASSIGN(std::vector<uint8_t> bundle, compileAfresh(graph, target, options));
  if (Status stored = cache.store(key, bundle); !stored)
    options.trace("not cached: " + stored.failure().message);
  return bundle;
}

Result<std::unique_ptr<Model>> Compiler::interpret(std::string_view file,
                                                   const GraphOptions &options) const {
  WAIOPS_TRY(previewGraph(file, options));
  WAIOPS_ASSIGN(Graph graph, Graph::load(file, profileOf(options.mode)));
  return interpreterModel(std::make_shared<Graph>(std::move(graph)), options.checkBounds);
}

Result<Graph> loadAnyGraph(const std::string &path, Mode mode) {
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, Compiler().read(path));
  if (isMlir(path, asText(bytes)))
    return Graph::fromMlir(asText(bytes), profileOf(mode));
  if (!looksLikeBundle(bytes))
    return Graph::load(asText(bytes), profileOf(mode));
  Result<fb::BundleT> bundle = openBundle(bytes);
  if (!bundle)
    return inFile(path, bundle.failure());
  return Graph::load(asText(bundle->source), profileOf(mode));
}

} // namespace waiops::host
