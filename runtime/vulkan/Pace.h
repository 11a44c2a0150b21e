// How long a variant's dispatches take on one device, and how to cut a decode into submissions
// that no watchdog minds. Internal; free of Vulkan's headers.
//
// Each dispatch starts with the guess that the device is among the slowest of its kind. Every
// submission of a decode that was cut then corrects the guesses for what it held.
#pragma once

#include "runtime/core/Backend.h"

#include <algorithm>
#include <atomic>

namespace waiops::vulkan {

using Seconds = std::chrono::duration<double>;

/// Where a slice that starts midway is told its first workgroup.
inline constexpr uint32_t kFirstWorkgroupParameter = kMaxParameters - 1;

/// Part of a dispatch: the rows of its window, or its workgroups, from `first` to before `end`.
struct Slice {
  const PlannedDispatch *planned = nullptr;
  uint32_t first = 0, end = 1, extent = 1; ///< `extent` is how many the whole dispatch has.
  uint32_t grain = 1;                      ///< It is cut only at multiples of this.
  bool ofWorkgroups = false;

  bool isWhole() const { return end - first == extent; }
  double share() const { return double(end - first) / extent; }
  /// Whether it needs the kernel that addFirstWorkgroup() makes.
  bool startsMidway() const { return ofWorkgroups && first != 0; }
};

/// The bytes from `first` to before `end`, of the inputs or the outputs laid end to end.
struct Haul {
  uint64_t first = 0, end = 0;

  static Haul everything() { return {0, UINT64_MAX}; }
  uint64_t bytes() const { return end - first; }
  /// What it has of a port of `count` bytes that starts at `start`, counted from there.
  Haul within(uint64_t start, uint64_t count) const {
    return {std::clamp(first, start, start + count) - start,
            std::clamp(end, start, start + count) - start};
  }
};

/// What one submission of a decode holds.
struct Leg {
  bool opens = false;  ///< Whether it brings the first of the inputs.
  bool closes = false; ///< Whether it takes the last of the outputs.
  Haul inputs, outputs;
  std::vector<Slice> slices;
};

/// Thread-safe.
class Pace {
public:
  /// A tenth of the shortest watchdog known, unless $WAIOPS_SUBMISSION_US says otherwise.
  static Seconds chosenBudget();

  Pace(const fb::VariantT &variant, DeviceKind kind, uint32_t computeUnits, Seconds budget);

  /// In rows, which need no second pipeline, unless even the fewest are thought too long.
  Slice wholeOf(const PlannedDispatch &planned) const;
  /// The dispatch that does just that slice.
  PlannedDispatch narrowed(const Slice &slice) const;
  /// Before anything is learnt. It never changes, so it also weighs progress.
  Seconds guess(const Slice &slice) const;
  Seconds estimate(const Slice &slice) const;
  bool fitsOneSubmission(const Plan &plan) const;

  /// A submission of these slices took between `least` and `most`.
  void learn(std::span<const Slice> slices, Seconds least, Seconds most);

  const Seconds budget; ///< For one submission.

private:
  struct Dispatch {
    bool isTiled = false, mayStartMidway = false;
    uint32_t tileRows = 1;
    double secondsPerMultiplyAdd = 0, secondsPerWorkgroup = 0, secondsPerByte = 0;
    double threadSeconds = 0; ///< What it takes even if it leaves most of the device idle.
    std::atomic<double> correction = 1;
  };

  uint32_t computeUnits;
  std::vector<Dispatch> dispatches;
};

/// Deals out the legs of one decode, each by what is known when its turn comes.
class Schedule {
public:
  /// The bytes that are copied in before the dispatches, and out after them. Where one is absent,
  /// no leg opens, or none closes.
  struct Ends {
    std::optional<uint64_t> opening, closing;
  };

  Schedule(const Pace &pace, std::vector<PlannedDispatch> dispatches, Ends ends);

  bool isOver() const { return position == dispatches.size() && !ends.opening && !ends.closing; }
  /// Its slices last as long as the schedule.
  Leg next();
  /// How much has been dealt out, from 0 to 1.
  double dealtShare() const { return dealt / total; }

private:
  /// The next of `bytes`, after the `done` that it adds them to: as many as one leg has time for.
  Haul nextHaul(uint64_t &done, uint64_t bytes);

  const Pace &pace;
  std::vector<PlannedDispatch> dispatches;
  Ends ends; ///< Those that are still to come.
  uint64_t broughtBytes = 0, takenBytes = 0;
  size_t position = 0;
  std::optional<Slice> rest; ///< Of the dispatch at `position`, once that has been cut.
  Seconds dealt{}, total;
};

} // namespace waiops::vulkan
