#include "conformance/Suite.h"
#include "conformance/Tally.h"
#include "conformance/Workers.h"
#include "host/files/Overwrites.h"
#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "host/terminal/Activity.h"
#include "runtime/core/File.h"
#include "tools/Commands.h"

#include <filesystem>
#include <fstream>

namespace waiops::tools {
namespace {

using namespace conformance;

struct Shard {
  int64_t first = 0, step = 1;
};

Result<Shard> parseShard(std::string_view text) {
  if (text.empty())
    return Shard{};
  size_t slash = std::min(text.size(), text.find('/'));
  std::optional<int64_t> which = parseInteger(text.substr(0, slash));
  std::optional<int64_t> count = parseInteger(text.substr(std::min(text.size(), slash + 1)));
  if (!which || !count || *count < 1 || *which < 0 || *which > *count)
    return Failure{Code::Usage, "--shard is K/N with K from 1 to N, and not " + inQuotes(text)};
  // Some CI systems count from 0. With 0 standing for N, either way covers every vector once.
  return Shard{(*which == 0 ? *count : *which) - 1, *count};
}

bool isSuite(const std::string &path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored))
    return false; // A pipe can be read only once.
  std::string start(8, 0);
  std::ifstream(path).read(start.data(), std::ssize(start));
  return looksLikeSuite(asBytes(start));
}

/// Gathers cases from vectors or suites, for one device.
struct Gatherer {
  const Options &options;
  const Abilities &abilities;
  Device &device; ///< Becomes its stand-in if it can run none of the first suite.
  std::vector<Mode> modes;

  Result<std::vector<Cases>> gather(const GraphOptions &graphOptions) {
    std::vector<Cases> all;
    if (!abilities.prepareCases || isSuite(options.paths[0])) {
      if (!options.optimise())
        return Failure{Code::Usage,
                       "a suite is compiled already; give --passes to `waiops-translate`"};
      for (const std::string &path : options.paths) {
        WAIOPS_ASSIGN(std::vector<uint8_t> bytes, readFile(path));
        Result<Cases> cases = fromSuite(bytes, all.empty());
        if (!cases)
          return inFile(path, cases.failure());
        all.push_back(std::move(*cases));
      }
      return all;
    }
    PrepareOptions wanted{
        {}, modes, graphOptions.tileTable, options.checkBounds, options.optimise()};
    if (!device.isInterpreter())
      wanted.targets.push_back(device.target);
    WAIOPS_ASSIGN(std::vector<VectorLine> lines, readVectorLines(options.paths));
    WAIOPS_TRY(checkOverwrites({options.junit}, filesOf(lines)));
    WAIOPS_ASSIGN(all.emplace_back(), abilities.prepareCases(std::move(lines), wanted));
    return all;
  }

  Result<Cases> fromSuite(std::span<const uint8_t> bytes, bool first) {
    WAIOPS_ASSIGN(Suite suite, Suite::open(bytes));
    for (Mode mode : std::vector(modes))
      if (std::ranges::count(suite.modes, mode) == 0) {
        if (!options.modes.empty())
          return Failure{Code::Usage, joinText("the suite lacks the mode ", nameOf(mode))};
        note(joinText("the suite lacks the mode ", nameOf(mode)));
        std::erase(modes, mode);
      }

    std::vector<std::string> names;
    for (const Target &target : suite.targets)
      names.push_back(target.name);
    auto runs = [&](const Target &target) {
      return device.isInterpreter() || device.supports(target);
    };
    while (first && device.standIn && std::ranges::none_of(suite.targets, runs))
      device = Device(*device.standIn);
    auto best = std::ranges::find_if(suite.targets, runs);
    if (best == suite.targets.end())
      return Failure{Code::NoDevice,
                     device.name + " supports none of the suite's targets: " + listed(names)};
    if (names.size() > 1 && !device.isInterpreter())
      note("running " + best->name + " of the suite's targets (" + listed(names) +
           "); --target chooses another");
    return suite.cases(best - suite.targets.begin(), modes);
  }
};

using Selection = std::vector<std::pair<const Cases *, size_t>>;

Result<Selection> select(const std::vector<Cases> &all, const std::string &only, Shard shard) {
  Selection selection;
  int64_t found = 0;
  for (const Cases &cases : all)
    for (size_t index = 0; index < cases.ids.size(); ++index)
      if (cases.ids[index].find(only) != std::string::npos && found++ % shard.step == shard.first)
        selection.emplace_back(&cases, index);
  if (found == 0)
    return Failure{Code::Usage, "no vectors have an id that contains " + inQuotes(only)};
  if (selection.empty())
    warn(joinText("the shard ", shard.first + 1, "/", shard.step, " gets none of the ",
                  counted(found, "vector")));
  return selection;
}

} // namespace

static Result<Exit> conform(const Options &options, const Abilities &abilities) {
  WAIOPS_TRY(checkOverwrites({options.junit}, options.filesRead()));
  WAIOPS_ASSIGN(Shard shard, parseShard(options.shard));
  WAIOPS_ASSIGN(std::vector<Mode> modes, options.chosenModes());
  WAIOPS_ASSIGN(GraphOptions graphOptions, options.graphOptions());
  // With no pipeline cache: a qualification must be of what this driver compiles today.
  DeviceOptions wanted = options.device;
  wanted.threads = options.threads;
  WAIOPS_ASSIGN(Device device, Device::open(wanted, abilities.toolchain != nullptr));
  Gatherer gatherer{options, abilities, device, modes};
  WAIOPS_ASSIGN(std::vector<Cases> all, gatherer.gather(graphOptions));
  WAIOPS_ASSIGN(Selection selection, select(all, options.only, shard));
  note(joinText("device: ", device.name, device.driver.empty() ? "" : ", ", device.driver,
                device.passedOver.empty() ? "" : ", as ", listed(device.passedOver)));

  ModelLoader loader{device, abilities.toolchain, graphOptions};
  auto work = [&](size_t index) {
    auto [cases, place] = selection[index];
    graphOptions.trace("running " + cases->ids[place]);
    return runCase(*cases, place, loader, options.memoryBytes);
  };
  Tally tally(gatherer.modes);
  uint64_t reports = 0;
  Activity activity("vector");
  activity.setCount(0, selection.size());
  inOrder(selection.size(), options.chosenThreads(), work, [&](size_t at, const Outcome &outcome) {
    activity.setCount(std::min(at + 1, selection.size() - 1), selection.size());
    tally.add(outcome);
    for (const Problem &problem : outcome.problems)
      if (reports++ < options.limit)
        note(reportOf(outcome.id, problem));
  });
  if (reports > options.limit)
    note(counted(reports - options.limit, "report") + " left out; --limit allows more");
  for (const std::string &skip : tally.skipNotes())
    note(skip);

  WAIOPS_TRY(print(options.json ? tally.toJson() : tally.toText()));
  if (!options.junit.empty())
    WAIOPS_TRY(writeFile(options.junit, tally.toJunit(device.name)));
  if (tally.mismatches > 0)
    return Exit::Mismatch;
  return tally.firstError ? exitFor(*tally.firstError) : Exit::Success;
}

static void addFlags(Flags &flags) {
  Options &options = flags.options;
  flags
      .value(flags.compiler ? "VECTORS" : "SUITE", options.paths, "",
             flags.compiler ? ".jsonl files, folders of them, or suites"
                            : "Files from `waiops-translate VECTORS --emit-bundle`")
      .required();
  flags.value("--modes,--mode", options.modes, "LIST",
              "Some of default,wide,untiled,tiled,acc32; by default all");
  flags.value("--limit", options.limit, "N", "Print at most N reports; by default 20")
      .wholeNumber(0, INT64_MAX);
  flags.value("--shard", options.shard, "K/N", "Run every Nth vector, from the Kth");
  flags.value("--only", options.only, "TEXT", "Run the vectors whose id contains TEXT");
  flags.value("--junit", options.junit, "FILE", "Write JUnit XML, with a case for each vector");
  addJson(flags);
  addDevice(flags);
  if (flags.compiler)
    addPasses(flags);
}

Command conformCommand(Abilities abilities) {
  return {"conform", "Hold a device to conformance vectors, in every mode", addFlags,
          [=](const Options &options) { return conform(options, abilities); }};
}

} // namespace waiops::tools
