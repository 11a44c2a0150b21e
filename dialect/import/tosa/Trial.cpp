#include "dialect/import/tosa/Trial.h"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <fstream>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace waiops::importer {
namespace {

/// What RLIMIT_DATA counts so far, as the sixth field of statm; 0 if that is not known.
int64_t dataBytes() {
  std::ifstream file("/proc/self/statm");
  int64_t pages = 0;
  for (int field = 0; field < 6; ++field)
    file >> pages;
  return file ? pages * sysconf(_SC_PAGESIZE) : 0;
}

void lower(int resource, int64_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, rlim_t(most));
  setrlimit(resource, &limit);
}

[[noreturn]] void runChild(const TrialLimits &limits, const std::function<void()> &work, int done) {
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO); // the parent says what went wrong
  lower(RLIMIT_CORE, 0);
  lower(RLIMIT_STACK, limits.stackBytes);
  if (int64_t held = dataBytes())
    lower(RLIMIT_DATA, held + limits.memoryBytes);
  std::signal(SIGPROF, SIG_DFL);
  itimerval timer{{}, {limits.cpuMilliseconds / 1000, limits.cpuMilliseconds % 1000 * 1000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  try {
    work();
    _exit(write(done, "", 1) == 1 ? 0 : 1);
  } catch (...) {
    _exit(1);
  }
}

} // namespace

Result<bool> endsWithin(const TrialLimits &limits, const std::function<void()> &work) {
  auto failure = [] {
    return Failure{Code::DeviceLimit,
                   "cannot start a process: " + std::generic_category().message(errno)};
  };
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return failure();
  pid_t child = fork();
  if (child == 0)
    runChild(limits, work, ends[1]);
  Result<bool> ended = child < 0 ? Result<bool>(failure()) : false;
  close(ends[1]);
  if (child > 0) {
    char byte = 0;
    ended = TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) == 1;
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  }
  close(ends[0]);
  return ended;
}

} // namespace waiops::importer
