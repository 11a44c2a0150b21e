#include "runtime/core/Interruption.h"

#include <cstdio>

namespace waiops {
namespace {

struct Registry {
  std::recursive_mutex mutex;
  std::vector<const Leftovers *> lists;
};

/// It is never destroyed, since an interruption may come while the program exits.
Registry &registry() {
  static auto *const only = new Registry;
  return *only;
}

} // namespace

Uninterrupted::Uninterrupted() : lock(registry().mutex) {}

Leftovers::Leftovers() {
  Uninterrupted hold;
  registry().lists.push_back(this);
}

Leftovers::~Leftovers() {
  Uninterrupted hold;
  std::erase(registry().lists, this);
}

void Leftovers::add(std::string path) {
  Uninterrupted hold;
  paths.push_back(std::move(path));
}

void Leftovers::clear() {
  Uninterrupted hold;
  paths.clear();
}

void removeLeftovers() {
  registry().mutex.lock();
  const std::vector<const Leftovers *> &lists = registry().lists;
  for (auto list = lists.rbegin(); list != lists.rend(); ++list)
    for (auto path = (*list)->paths.rbegin(); path != (*list)->paths.rend(); ++path)
      std::remove(path->c_str());
}

} // namespace waiops
