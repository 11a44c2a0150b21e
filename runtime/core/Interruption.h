// Lets a program end at any moment, and leave no temporary file. Internal.
//
// The library handles no signal. A program that does calls removeLeftovers() before it ends.
#pragma once

#include <mutex>
#include <string>
#include <vector>

namespace waiops {

/// removeLeftovers() waits while one lives, so it must not be held around a pipe. They may nest.
class Uninterrupted {
public:
  Uninterrupted();

private:
  std::scoped_lock<std::recursive_mutex> lock;
};

/// Files and folders that an interruption is to remove, the latest first.
class Leftovers {
public:
  Leftovers();
  Leftovers(const Leftovers &) = delete;
  Leftovers &operator=(const Leftovers &) = delete;
  ~Leftovers();

  /// Under the same Uninterrupted as the making of it.
  void add(std::string path);
  void clear();

private:
  friend void removeLeftovers();
  std::vector<std::string> paths;
};

/// From any thread, but not from a signal handler. Every other thread that would make a file then
/// waits for ever.
void removeLeftovers();

} // namespace waiops
