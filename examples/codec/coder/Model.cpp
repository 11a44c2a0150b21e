#include "examples/codec/coder/Model.h"

#include "examples/codec/coder/Runtime.h"
#include "host/files/Paths.h"
#include "host/terminal/Activity.h"
#include "runtime/core/Digest.h"
#include "runtime/core/File.h"

namespace waiops::codec {
namespace {

struct StageInfo {
  const char *name;
  int64_t cellPixels;
  Geometry geometry;
};

constexpr int64_t kHyperPixels = kBlockSide * kHyperCell;
constexpr StageInfo kStages[] = {
    {"analysis", kBlockSide, {kBlockSide, 1, 4, 1}},
    {"hyper_analysis", kHyperPixels, {kHyperCell, 1, 1, 1}},
    {"hyper_synthesis", kHyperPixels, {1, kHyperCell, 2, 2}},
    {"synthesis", kBlockSide, {1, kBlockSide, 4, 1}},
};

constexpr const char *kTablesFile = "/tables.bin";
constexpr uint64_t kMostFileBytes = uint64_t{1} << 30;

} // namespace

Result<Model> Model::open(const std::string &folder, Loader loader, int64_t tileSide) {
  Model model;
  model.folder = folder;
  model.loader = std::move(loader);
  model.tileSide = tileSide;

  std::string path = folder + kTablesFile;
  WAIOPS_ASSIGN(Bytes file, readFile(path, kMostFileBytes));
  Result<Tables> tables = Tables::parse(file);
  if (!tables)
    return host::inFile(path, tables.failure());
  model.probabilities = std::move(*tables);

  // A bundle is hashed by the graph inside it, since its code differs with targets and compilers.
  std::string hashes = sha256(file);
  for (Stage stage : {Stage::HyperSynthesis, Stage::Synthesis}) {
    WAIOPS_TRY(model.read(stage));
    const Bytes &network = model.files[size_t(stage)];
    Result<std::string> hash = model.loader.bundles ? sourceHashOf(network) : sha256(network);
    if (!hash)
      return host::inFile(model.pathOf(stage), hash.failure());
    hashes += *hash;
  }
  std::string hex = sha256(asBytes(hashes));
  for (size_t index = 0; index < model.decoderHash.size(); ++index)
    model.decoderHash[index] = std::stoi(hex.substr(2 * index, 2), nullptr, 16);
  return model;
}

std::string Model::pathOf(Stage stage) const {
  return folder + "/" + kStages[size_t(stage)].name + (loader.bundles ? ".waib" : ".wai");
}

std::vector<std::string> Model::paths() const {
  std::vector<std::string> all = {folder + kTablesFile};
  for (size_t stage = 0; stage < std::size(kStages); ++stage)
    all.push_back(pathOf(Stage(stage)));
  return all;
}

Status Model::read(Stage stage) {
  if (Bytes &file = files[size_t(stage)]; file.empty()) {
    WAIOPS_ASSIGN(file, readFile(pathOf(stage), kMostFileBytes));
  }
  return ok();
}

Result<std::vector<Planes>> Model::loadAndRun(Stage stage, const Planes &input) {
  const StageInfo &info = kStages[size_t(stage)];
  host::Activity activity(info.name);
  std::unique_ptr<Network> &network = networks[size_t(stage)];
  if (!network) {
    WAIOPS_ASSIGN(network, loader.load(files[size_t(stage)]));
  }
  return runInTiles(*network, info.geometry, input, divideUp(tileSide, info.cellPixels));
}

Result<std::vector<Planes>> Model::run(Stage stage, const Planes &input) {
  WAIOPS_TRY(read(stage));
  Result<std::vector<Planes>> outputs = loadAndRun(stage, input);
  if (!outputs)
    return host::inFile(pathOf(stage), outputs.failure());
  return outputs;
}

} // namespace waiops::codec
