#include "host/files/Text.h"
#include "tools/Commands.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace json = boost::json;

namespace waiops::tools {
namespace {

constexpr const char *kInterpreterName = "the reference interpreter";

std::string toJson(const std::vector<DeviceInfo> &found, bool haveInterpreter) {
  json::array list;
  for (const DeviceInfo &device : found) {
    std::vector<std::string> quirks = split(device.quirks, '\n');
    list.push_back(json::object{{"device", device.id},
                                {"name", printable(device.name)},
                                {"kind", device.kind},
                                {"driver", printable(device.driver)},
                                {"memory_bytes", device.memoryBytes},
                                {"compute_units", device.computeUnits},
                                {"quirks", json::array(quirks.begin(), quirks.end())},
                                {"best_target", device.bestTarget},
                                {"target", json::parse(device.targetJson)}});
  }
  if (haveInterpreter)
    list.push_back(
        json::object{{"device", "interp"}, {"name", kInterpreterName}, {"kind", "interpreter"}});
  return json::serialize(json::object{{"devices", list}}) + "\n";
}

std::string toText(const std::vector<DeviceInfo> &found, bool haveInterpreter) {
  std::vector<Row> rows = {{"device", "kind", "target", "name", "driver"}};
  std::string quirks;
  for (const DeviceInfo &device : found) {
    rows.push_back({device.id, device.kind, device.bestTarget, device.name, device.driver});
    for (const std::string &quirk : split(device.quirks, '\n'))
      quirks += device.id + ": " + quirk + "\n";
  }
  if (haveInterpreter)
    rows.push_back({"interp", "interpreter", "", kInterpreterName});
  return tabulate(rows, "<<<<<") + (quirks.empty() ? "" : "\n" + quirks);
}

} // namespace

static Status devices(const Options &options, bool haveInterpreter) {
  WAIOPS_ASSIGN(std::vector<DeviceInfo> found, listVulkanDevices());
  if (found.empty()) // Opening one says why there is none.
    if (Result<Device> device = Device::open({.name = "vulkan"}, haveInterpreter); !device)
      note(device.failure().message);
  if (Result<DeviceInfo> cpu = describeCpu())
    found.push_back(*cpu);
  return print(options.json ? toJson(found, haveInterpreter) : toText(found, haveInterpreter));
}

Command devicesCommand(Abilities abilities) {
  return {"devices", "List the devices and their targets", addJson, [=](const Options &options) {
            return report(devices(options, abilities.toolchain != nullptr));
          }};
}

} // namespace waiops::tools
