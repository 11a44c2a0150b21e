#include "host/files/Overwrites.h"

#include "host/files/Text.h"

#include <set>

#include <sys/stat.h>

namespace waiops::host {
namespace {

using Identity = std::optional<std::pair<dev_t, ino_t>>;

Identity identityOf(const std::string &path) {
  struct stat about = {};
  if (::stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode))
    return std::nullopt;
  return {{about.st_dev, about.st_ino}};
}

} // namespace

Status checkOverwrites(const std::vector<std::string> &written,
                       const std::vector<std::string> &read) {
  std::set<Identity> inputs;
  for (const std::string &path : read)
    inputs.insert(identityOf(path));
  for (const std::string &path : written)
    if (Identity identity = identityOf(path); identity && inputs.contains(identity))
      return Failure{Code::Usage, inQuotes(path) + " is one of the command's inputs, and would be "
                                                   "overwritten; write another file"};
  return ok();
}

} // namespace waiops::host
