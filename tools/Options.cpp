#include "tools/Options.h"

#include "host/files/Text.h"
#include "runtime/core/File.h"
#include "runtime/core/HostLimits.h"
#include "tools/Console.h"

#include <cstdlib>
#include <set>

namespace waiops::tools {
namespace {

Result<Mode> parseMode(const std::string &name) {
  if (std::optional<Mode> mode = modeNamed(name))
    return *mode;
  std::vector<std::string> known;
  for (auto [mode, spelling] : kModes)
    known.emplace_back(spelling);
  return Failure{Code::Usage,
                 "unknown mode " + inQuotes(name) + "; the modes are " + listed(known)};
}

} // namespace

std::vector<std::string> Options::filesRead() const {
  std::vector<std::string> files = paths;
  files.insert(files.end(), targets.begin(), targets.end());
  files.insert(files.end(), {tiles, device.target, compare.referenceTarget});
  return files;
}

std::string Options::chosenCacheFolder() const {
  if (noCache || !cacheFolder.empty())
    return noCache ? "" : cacheFolder;
  constexpr std::pair<const char *, const char *> kPlaces[] = {
      {"WAIOPS_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/waiops"}, {"HOME", "/.cache/waiops"}};
  for (auto [variable, below] : kPlaces)
    if (const char *value = std::getenv(variable); value && *value)
      return joinText(value, below);
  return "";
}

Result<GraphOptions> Options::graphOptions() const {
  GraphOptions options{
      .cacheFolder = chosenCacheFolder(), .threads = threads, .checkBounds = checkBounds};
  WAIOPS_ASSIGN(options.mode, parseMode(mode.empty() ? "default" : mode));
  if (!tiles.empty()) {
    WAIOPS_ASSIGN(std::vector<uint8_t> table, readFile(tiles));
    options.tileTable = withoutByteOrderMark(asText(table));
  }
  if (verbose)
    options.trace = note;
  return options;
}

Result<std::vector<Mode>> Options::chosenModes() const {
  std::set<Mode> chosen;
  if (modes.empty() || modes == "all")
    for (auto [known, name] : kModes)
      chosen.insert(known);
  else
    for (const std::string &name : split(modes, ',')) {
      WAIOPS_ASSIGN(Mode known, parseMode(name));
      chosen.insert(known);
    }
  return std::vector(chosen.begin(), chosen.end());
}

unsigned Options::chosenThreads() const { return threads != 0 ? threads : usableCores(); }

} // namespace waiops::tools
