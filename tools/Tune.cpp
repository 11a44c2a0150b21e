// `tune`: times each layer's candidate tiles inside the whole network, and writes the best.

#include "conformance/Workers.h"
#include "host/files/Overwrites.h"
#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "host/run/Benchmark.h"
#include "host/run/BundleModel.h"
#include "host/terminal/Activity.h"
#include "runtime/core/Bundle.h"
#include "runtime/core/File.h"
#include "runtime/core/TileTable.h"
#include "tools/Commands.h"

#include <map>

namespace waiops::tools {
namespace {

constexpr uint32_t kWarmUpMs = 300;

/// For each layer at each size, the times of each tile that was tried.
class Trials {
public:
  void add(const DeviceProfile &profile) {
    for (const KernelTime &kernel : profile.kernels)
      if (std::optional<TunedTile> entry = tileIn(kernel.name)) {
        Times &times = layers[{entry->machine, entry->layer, entry->sites}][entry->tile];
        times.totalUs += kernel.medianUs;
        times.count += 1;
      }
  }

  bool empty() const { return layers.empty(); }

  /// `table`, with the fastest tile for each layer that was timed.
  std::vector<TunedTile> update(std::vector<TunedTile> table) const {
    std::erase_if(table, [&](const TunedTile &old) {
      return layers.contains({old.machine, old.layer, old.sites});
    });
    for (const auto &[key, tiles] : layers) {
      auto [machine, layer, sites] = key;
      auto best = std::ranges::min_element(
          tiles, {}, [](const auto &tile) { return tile.second.totalUs / tile.second.count; });
      table.push_back({machine, layer, sites, best->first});
    }
    return table;
  }

private:
  struct Times {
    double totalUs = 0;
    int count = 0;
  };
  std::map<std::tuple<std::string, std::string, int64_t>, std::map<std::string, Times>> layers;
};

/// `preview` is called once, and before any compiling.
Result<OpenBundle> bundleOfCandidates(const std::string &path, const Options &options,
                                      const Device &device, const Toolchain *toolchain, Sides sides,
                                      const Preview &preview) {
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, toolchain ? toolchain->read(path) : readFile(path));
  bool compiles = toolchain && !looksLikeBundle(bytes);
  if (compiles) {
    WAIOPS_ASSIGN(GraphOptions graphOptions, options.graphOptions());
    graphOptions.tuning = {options.candidates, sides.height, sides.width};
    graphOptions.cacheFolder.clear();
    graphOptions.preview = preview;
    WAIOPS_ASSIGN(bytes, toolchain->compile(asText(bytes), device.target, graphOptions));
  }
  Result<OpenBundle> bundle = OpenBundle::open(bytes);
  if (!bundle)
    return inFile(path, bundle.failure());
  if (!compiles)
    WAIOPS_TRY(preview(bundle->interface()));
  return bundle;
}

using Candidates = std::vector<Result<std::unique_ptr<Model>>>;

/// Candidates are named "VARIANT/RANK". These are those of the variant that the runtime takes,
/// which is the portable one where the device's matrices have another layout of lanes.
Result<Candidates> loadCandidates(const OpenBundle &bundle, const Device &device,
                                  unsigned threads) {
  auto family = [](const std::string &name) { return name.substr(0, name.find('/')); };
  WAIOPS_ASSIGN(std::unique_ptr<Model> best, bundle.load(device, ""));
  std::vector<std::string> others = bundle.variants();
  std::erase_if(others, [&](const std::string &name) {
    return name == best->variant || family(name) != family(best->variant);
  });
  Candidates models;
  models.emplace_back(std::move(best));
  conformance::inOrder(
      others.size(), threads, [&](size_t index) { return bundle.load(device, others[index]); },
      [&](size_t, auto model) { models.push_back(std::move(model)); });
  return models;
}

/// Every variant passes the bundle's known-answer test as it loads, and all must then agree at the
/// full size.
Result<Exit> timeVariants(const OpenBundle &bundle, const Options &options, const Device &device,
                          Frame &frame, Trials &trials) {
  Activity activity("loading candidates");
  WAIOPS_ASSIGN(Candidates models, loadCandidates(bundle, device, options.chosenThreads()));

  activity.rename("candidate");
  std::vector<Array> expected;
  for (auto &model : models) {
    activity.setCount(&model - models.data(), models.size());
    if (!model)
      return model.failure();
    WAIOPS_ASSIGN(std::unique_ptr<Session> session,
                  (*model)->createSession({.memoryCap = options.memoryBytes}));
    WAIOPS_TRY(session->decode(frame));
    if (expected.empty()) {
      // The clocks fell while the pipelines were built, and a short trial would not raise them.
      WAIOPS_TRY(session->profile(frame, kWarmUpMs));
      expected = frame.outputs;
    }
    if (frame.outputs != expected) {
      note("variants " + (*models.front())->variant + " and " + (*model)->variant +
           " give different results");
      return Exit::Mismatch;
    }
    WAIOPS_ASSIGN(std::optional<DeviceProfile> profile,
                  session->profile(frame, std::max(options.milliseconds, 1U)));
    trials.add(profile.value_or(DeviceProfile()));
    if (!profile || !options.verbose)
      continue;
    for (const KernelTime &kernel : profile->kernels)
      note(joinText(kernel.name, ": ", std::to_string(kernel.medianUs), " us, ", kernel.registers,
                    " registers, ", kernel.spillBytes, " bytes spilled, ", kernel.codeBytes,
                    " of code"));
  }
  return Exit::Success;
}

} // namespace

static Result<Exit> tune(const Options &options, const Toolchain *toolchain) {
  if (options.sizes.size() != 1 && options.sizes.size() != options.paths.size())
    return Failure{Code::Usage, "give --size once, or once for each model"};
  // The table of --tiles may be replaced, since the new one holds its entries.
  std::vector<std::string> kept = options.filesRead();
  std::erase(kept, options.tiles);
  WAIOPS_TRY(checkOverwrites({options.output}, kept));
  WAIOPS_ASSIGN(GraphOptions graphOptions, options.graphOptions());
  WAIOPS_ASSIGN(std::vector<TunedTile> table, parseTileTable(graphOptions.tileTable));
  WAIOPS_ASSIGN(Device device, openDevice(options, toolchain));
  if (device.isInterpreter() || device.target.backend == Target::Backend::Cpu)
    return Failure{Code::NoDevice, "there is no GPU to tune for; name a device with --device"};

  Trials trials;
  for (size_t index = 0; index < options.paths.size(); ++index) {
    WAIOPS_ASSIGN(Sides sides, parseSides(options.sizes[options.sizes.size() == 1 ? 0 : index]));
    Frame frame;
    auto makeFrame = [&](const Interface &interface) -> Status {
      WAIOPS_ASSIGN(frame, benchmarkFrame(interface, sides, options.frames, warn));
      return ok();
    };
    WAIOPS_ASSIGN(OpenBundle bundle, bundleOfCandidates(options.paths[index], options, device,
                                                        toolchain, sides, makeFrame));
    WAIOPS_ASSIGN(Exit exit, timeVariants(bundle, options, device, frame, trials));
    if (exit != Exit::Success)
      return exit;
  }
  if (trials.empty())
    return Failure{Code::Usage, "there are no candidate tiles to time; a graph needs a tiled "
                                "operator, and a bundle `waiops-translate --candidates`"};
  WAIOPS_TRY(writeFile(options.output, toJson(trials.update(table))));
  return Exit::Success;
}

static void addFlags(Flags &flags) {
  Options &options = flags.options;
  flags.whenChosen([&options] {
    options.candidates = 16;
    options.milliseconds = 50;
  });
  addModels(flags);
  addSizes(flags).required();
  flags.value("-o,--output", options.output, "TABLE", "Where to write the table").required();
  addLeastScalars(flags);
  flags
      .value("--time", options.milliseconds, "MS", "How long to time each candidate; by default 50")
      .wholeNumber(1, 3'600'000);
  addDevice(flags);
  if (flags.compiler)
    addCandidates(flags, "How many tiles to try for each layer; by default 16");
  else
    addTiles(flags);
}

Command tuneCommand(Abilities abilities) {
  return {"tune", "Time candidate tiles on a device, and write the best", addFlags,
          [=](const Options &options) { return tune(options, abilities.toolchain); }};
}

} // namespace waiops::tools
