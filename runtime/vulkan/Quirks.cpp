#include "runtime/vulkan/Quirks.h"

#include <charconv>

namespace waiops::vulkan {
namespace {

struct Quirk {
  VkDriverId driver;
  bool (*affects)(const Capabilities &);
  void (*apply)(Capabilities &, Quirks &);
  const char *note;
};

constexpr Quirk kQuirks[] = {
    // Seen in 22.3, and gone by 26.2. Guarding a release between that lacks it does no harm.
    {VK_DRIVER_ID_MESA_LLVMPIPE,
     [](const Capabilities &device) { return driverRelease(device) < std::pair(26, 2); },
     [](Capabilities &, Quirks &quirks) { quirks.loopLimit = true; },
     "the driver cuts long loops short; a decode that it cuts fails with device_limit"},
    {VK_DRIVER_ID_MESA_LLVMPIPE,
     [](const Capabilities &device) {
       return !device.matrices.empty() && device.subgroupSize != 8;
     },
     [](Capabilities &device, Quirks &) { device.matrices.clear(); },
     "matrices are wrong unless vectors are 256 bits wide, and are not used"},
    {VK_DRIVER_ID_MESA_TURNIP, [](const Capabilities &device) { return device.fullSubgroups; },
     [](Capabilities &device, Quirks &) { device.fullSubgroups = false; },
     "full subgroups are reported to fail, and are not used"},
};

} // namespace

Quirks applyQuirks(Capabilities &device) {
  Quirks quirks;
  for (const Quirk &quirk : kQuirks) {
    if (device.driverId != static_cast<uint32_t>(quirk.driver) || !quirk.affects(device))
      continue;
    quirk.apply(device, quirks);
    quirks.notes += quirks.notes.empty() ? "" : "\n";
    quirks.notes += quirk.note;
  }
  return quirks;
}

std::pair<int, int> driverRelease(const Capabilities &device) {
  const std::string &text = device.driverInfo;
  const char *end = text.data() + text.size();
  const char *digits = text.data() + std::min(text.find_first_of("0123456789"), text.size());
  std::pair<int, int> release;
  const char *after = std::from_chars(digits, end, release.first).ptr;
  if (after != end && *after == '.')
    std::from_chars(after + 1, end, release.second);
  return release;
}

} // namespace waiops::vulkan
