#include "host/terminal/Activity.h"

#include "runtime/core/Text.h"

#include <atomic>
#include <cstdlib>
#include <vector>

#include <sys/ioctl.h>
#include <unistd.h>

namespace waiops::host {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kPatience{1};

struct Line {
  std::mutex mutex;
  std::vector<Activity *> activities;
  std::atomic<bool> isDrawn = false;

  void write(const std::string &text) {
    std::string codes = "\r" + text + "\033[K";
    isDrawn = ::write(STDERR_FILENO, codes.data(), codes.size()) > 0 && !text.empty();
  }
};

/// It is never destroyed, since it is drawn while the program exits.
Line &line() {
  static auto *const only = new Line;
  return *only;
}

thread_local bool threadIsShown = false;

bool isInBackground() {
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

/// A line that wrapped could not be wiped.
size_t usableColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
}

} // namespace

Activity::Activity(std::string_view given) : shown(threadIsShown) {
  if (!shown)
    return;
  name = given;
  start = Clock::now();
  std::scoped_lock lock(line().mutex);
  line().activities.push_back(this);
}

Activity::~Activity() {
  if (!shown)
    return;
  std::scoped_lock lock(line().mutex);
  std::erase(line().activities, this);
  if (line().activities.empty())
    wipeActivities();
}

void Activity::setCount(size_t index, size_t count) {
  if (!shown)
    return;
  std::scoped_lock lock(line().mutex);
  detail = joinText(" ", index + 1, " of ", count);
  isSilent = count == 1;
}

void Activity::setShare(double done) {
  if (!shown)
    return;
  std::scoped_lock lock(line().mutex);
  detail = done > 0 ? joinText(" ", int(100 * done), "%") : "";
}

void Activity::rename(std::string_view next) {
  std::scoped_lock lock(line().mutex);
  name = next;
}

bool Activity::isAnyShown() { return threadIsShown; }

int Activity::hear(void *, double done) {
  // Only this thread changes the list.
  if (threadIsShown && !line().activities.empty())
    line().activities.back()->setShare(done);
  return 0;
}

ClearedLine::ClearedLine() : lock(line().mutex) { wipeActivities(); }

bool showActivities() {
  const char *terminal = std::getenv("TERM");
  threadIsShown = isatty(STDERR_FILENO) && !(terminal && terminal == std::string_view("dumb"));
  return threadIsShown;
}

void drawActivities() {
  std::unique_lock lock(line().mutex, std::try_to_lock);
  if (!lock || line().activities.empty() || isInBackground())
    return;
  Clock::duration elapsed = Clock::now() - line().activities.front()->start;
  if (elapsed < kPatience)
    return;
  std::string text;
  for (const Activity *activity : line().activities)
    if (!activity->isSilent)
      text += (text.empty() ? "" : ", ") + activity->name + activity->detail;
  text += joinText(text.empty() ? "(" : " (", elapsed / std::chrono::seconds(1), " s)");
  line().write(text.substr(0, usableColumns()));
}

void wipeActivities() {
  if (line().isDrawn)
    line().write("");
}

} // namespace waiops::host
