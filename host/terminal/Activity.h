// What a program is busy with, on a line of the terminal once that has taken a while. Internal.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

namespace waiops::host {

/// Those of the thread that called showActivities() are shown, the outermost first, as in
/// "frame 3 of 50, decoding 40% (12 s)". Any other costs nothing and is never seen.
class Activity {
public:
  /// `name` is the program's own text, and never a user's.
  explicit Activity(std::string_view name);
  Activity(const Activity &) = delete;
  Activity &operator=(const Activity &) = delete;
  ~Activity();

  /// These three are thread-safe. With a count of one, the activity is left out.
  void setCount(size_t index, size_t count);
  void setShare(double done);
  void rename(std::string_view next);

  /// Whether the calling thread's are.
  static bool isAnyShown();
  /// A waiops_progress_callback that gives the share to the calling thread's innermost activity.
  static int hear(void *unused, double done);

private:
  friend void drawActivities();

  bool shown = false, isSilent = false;
  std::string name, detail;
  std::chrono::steady_clock::time_point start;
};

/// Takes the line off the terminal, and keeps it off while this lives: for other output.
class ClearedLine {
public:
  ClearedLine();

private:
  std::unique_lock<std::mutex> lock;
};

/// False, and nothing is ever shown, unless standard error is a terminal.
bool showActivities();
/// Brings the line up to date. It never waits for another thread.
void drawActivities();
/// For a program that is about to end. It never waits either.
void wipeActivities();

} // namespace waiops::host
