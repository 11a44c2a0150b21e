// One side of a comparison: a device, and how graphs are compiled for it. Internal.
#pragma once

#include "dialect/graph/Graph.h"
#include "host/run/Device.h"
#include "host/run/Model.h"
#include "lowering/Compile.h"

#include <chrono>

namespace waiops::compare {

using namespace host;

class Stopwatch {
public:
  /// The milliseconds since it was made, or since the last lap.
  double lap() {
    Clock::time_point before = std::exchange(start, Clock::now());
    return std::chrono::duration<double, std::milli>(start - before).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

struct Executable {
  std::shared_ptr<Model> model;
  std::vector<OperatorReport> operators; ///< None for the interpreter.
  double compileMs = 0, loadMs = 0;
};

struct Runner {
  Device device;
  Mode mode = Mode::Default;
  bool optimise = true;
  std::string variant, tileTable;
  uint64_t memoryCap = 0;
  bool checkBounds = false;

  /// What protects a user would hide a fault here, so there is no cache, no known-answer test and
  /// no other device to fall back on.
  Result<Executable> build(const std::shared_ptr<const Graph> &graph) const;
  SessionOptions sessionOptions() const { return {.memoryCap = memoryCap, .poison = true}; }
  /// Such as "cpu (NAME), x86-64, mode wide, passes on", for a model that this runner built.
  std::string describe(const Model &model) const;
};

} // namespace waiops::compare
