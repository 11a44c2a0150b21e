#include "tools/Console.h"

#include "host/files/Text.h"
#include "host/terminal/Activity.h"
#include "host/terminal/Watch.h"
#include "runtime/include/waiops.h"

#include <csignal>
#include <cstdio>
#include <system_error>

namespace waiops::tools {

Exit exitFor(Code code) {
  if (isRefusal(code))
    return Exit::Refusal;
  return code == Code::Usage || code == Code::File ? Exit::Usage : Exit::Device;
}

void note(const std::string &text) {
  ClearedLine cleared;
  std::fprintf(stderr, "waiops: %s\n", printable(text).c_str());
}

Exit report(const Failure &failure) {
  note((failure.code == Code::Internal ? "internal error: " : "") + failure.describe());
  return exitFor(failure.code);
}

Exit report(const Status &status) { return status ? Exit::Success : report(status.failure()); }

Status print(std::string_view text) {
  ClearedLine cleared;
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return ok();
  return Failure{Code::File,
                 "cannot write to standard output: " + std::generic_category().message(errno)};
}

int guardedMain(const std::function<Exit()> &body) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  watchProgram();
  Exit exit = Exit::Success;
  try {
    exit = body();
  } catch (const std::bad_alloc &) {
    exit = report(Failure{Code::DeviceLimit, "the host is out of memory"});
  } catch (const std::exception &error) {
    exit = report(Failure{Code::Internal, error.what()});
  }
  if (!waiops_exit_is_safe())
    endAtOnce(static_cast<int>(exit));
  return static_cast<int>(exit);
}

} // namespace waiops::tools
