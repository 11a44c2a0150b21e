// The controls of a Vulkan layer that fails calls, and keeps a ledger of the rest.
//
// A test in the same process finds them with dlsym(kControlsSymbol). For another process:
//
//   FAILING_CALL="FAULT N"   as Controls::arm(), with a name from kFaultNames
//   FAILING_LEDGER=FILE      where the ledger is written at exit, as JSON
#pragma once

#include <cstdint>
#include <string_view>

namespace waiops::layers {

/// Each counts only the calls that it could befall.
enum class Fault {
  None,
  HostMemory,   ///< That call alone fails.
  DeviceMemory, ///< That call fails, and every later one.
  DeviceLost,   ///< Submissions and waits fail until the device is destroyed.
  Timeout,      ///< That wait times out, and the work seems never to end.
  WrongResult,  ///< That dispatch is dropped, and nothing says so.
  WrongResults, ///< So is every later one.
};

inline constexpr std::string_view kFaultNames[] = {"none",         "host-memory", "device-memory",
                                                   "device-lost",  "timeout",     "wrong-result",
                                                   "wrong-results"};

struct Ledger {
  const char *failedCall = nullptr; ///< The first that failed since arm().
  int64_t liveObjects = 0;          ///< Instances, devices and allocations among them.
  int64_t mostLiveObjects = 0;
  /// Objects that were destroyed or reset while the work on them was not known to be over.
  int64_t misuses = 0;
  int64_t submissions = 0;
  int64_t mostWorkgroups = 0;      ///< In one submission.
  int64_t longestMicroseconds = 0; ///< From a submission until a wait saw its end.
};

/// Thread-safe.
struct Controls {
  /// The fault befalls the `nth` call from now, counted from 1. Fault::None ends the last fault,
  /// though a lost device stays lost.
  void (*arm)(Fault fault, int64_t nth);
  Ledger (*ledger)();
};

inline constexpr const char *kControlsSymbol = "failingLayerControls";

} // namespace waiops::layers
