#include "runtime/core/HostLimits.h"

#include "runtime/core/Text.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <thread>

#include <sched.h>
#include <unistd.h>

namespace waiops {
namespace {

/// The root, and every group from there down to the process's own. In a container the root is
/// usually its own group, and the others do not exist.
std::set<std::string> groupsOf(const std::string &root, const std::string &controller) {
  std::set<std::string> groups{""};
  std::ifstream list(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(list, id, ':') &&
                                          std::getline(list, controllers, ':') &&
                                          std::getline(list, path);)
    if (joinText(",", controllers, ",").find(joinText(",", controller, ",")) != std::string::npos)
      for (; path.starts_with('/'); path.resize(path.rfind('/')))
        groups.insert(path);
  return groups;
}

/// 0 for a file that is absent, or that says "max" or -1.
uint64_t numberIn(std::istream &&file) {
  int64_t number = 0;
  return file >> number && number > 0 ? number : 0;
}

void lower(uint64_t &limit, uint64_t amount, uint64_t unit = 1) {
  if (amount != 0 && unit != 0)
    limit = std::min(limit, (amount - 1) / unit + 1);
}

} // namespace

HostLimits cgroupLimits(const std::string &root) {
  auto open = [&](const auto &...path) {
    return std::ifstream(joinText(root, "/sys/fs/cgroup", path...));
  };
  HostLimits limits;
  for (const std::string &group : groupsOf(root, "")) {
    lower(limits.memoryBytes, numberIn(open(group, "/memory.max")));
    if (uint64_t time = 0, period = 0; open(group, "/cpu.max") >> time >> period)
      lower(limits.cores, time, period);
  }
  for (const std::string &group : groupsOf(root, "memory"))
    lower(limits.memoryBytes, numberIn(open("/memory", group, "/memory.limit_in_bytes")));
  for (const std::string &group : groupsOf(root, "cpu"))
    lower(limits.cores, numberIn(open("/cpu", group, "/cpu.cfs_quota_us")),
          numberIn(open("/cpu", group, "/cpu.cfs_period_us")));
  return limits;
}

const HostLimits &hostLimits() {
  static const HostLimits limits = [] {
    HostLimits found = cgroupLimits();
    lower(found.memoryBytes, uint64_t(sysconf(_SC_PHYS_PAGES)) * uint64_t(sysconf(_SC_PAGESIZE)));
    return found;
  }();
  return limits;
}

uint32_t usableCores() {
  cpu_set_t allowed;
  uint32_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : std::thread::hardware_concurrency();
  return std::clamp<uint64_t>(cores, 1, hostLimits().cores);
}

} // namespace waiops
