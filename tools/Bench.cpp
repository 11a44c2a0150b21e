#include "host/files/Text.h"
#include "host/run/Benchmark.h"
#include "host/run/ModelLoader.h"
#include "host/terminal/Activity.h"
#include "tools/Commands.h"

#include <boost/json/serialize.hpp>

#include <cstdio>

namespace json = boost::json;

namespace waiops::tools {
namespace {

/// One model's figures, and what they were measured on.
struct Report {
  std::string model, device, driver, variant;
  Shape size;
  BenchmarkResult result;
};

std::string fixed(double value, int decimals = 1) {
  char text[64];
  std::snprintf(text, sizeof text, "%.*f", decimals, value);
  return text;
}

std::string mebibytes(uint64_t bytes) { return fixed(static_cast<double>(bytes) / 0x1p20, 2); }

std::string toJson(const Report &report) {
  auto known = [](int64_t count) { return count < 0 ? json::value() : json::value(count); };
  const DeviceProfile &profile = report.result.device;
  const DecodeMemory &memory = report.result.memory;
  json::array kernels;
  for (const KernelTime &kernel : profile.kernels)
    kernels.push_back(json::object{{"name", printable(kernel.name)},
                                   {"median_us", kernel.medianUs},
                                   {"workgroups", kernel.workgroups},
                                   {"multiply_adds", kernel.multiplyAdds},
                                   {"bytes_moved", kernel.bytesMoved},
                                   {"registers", known(kernel.registers)},
                                   {"spill_bytes", known(kernel.spillBytes)},
                                   {"shared_bytes", known(kernel.sharedBytes)},
                                   {"code_bytes", known(kernel.codeBytes)}});
  return json::serialize(json::object{{"model", printable(report.model)},
                                      {"device", report.device},
                                      {"driver", report.driver},
                                      {"variant", printable(report.variant)},
                                      {"size", {report.size.height, report.size.width}},
                                      {"digest", report.result.digest},
                                      {"median_us", profile.medianUs},
                                      {"p95_us", profile.p95Us},
                                      {"end_to_end_us", report.result.endToEndUs},
                                      {"peak_bytes", memory.peakBytes},
                                      {"device_bytes", memory.deviceBytes},
                                      {"bands", memory.bands},
                                      {"kernels", kernels}}) +
         "\n";
}

std::string kernelTable(const std::vector<KernelTime> &kernels) {
  auto known = [](int64_t count) { return count < 0 ? "-" : std::to_string(count); };
  double totalUs = 0;
  for (const KernelTime &kernel : kernels)
    totalUs += kernel.medianUs;
  std::vector<Row> rows = {
      {"kernel", "us", "share", "TOP/s", "GB/s", "workgroups", "registers", "spills", "shared"}};
  for (const KernelTime &kernel : kernels) {
    auto over = [](double amount, double us) { return us > 0 ? amount / us : 0; };
    rows.push_back(
        {kernel.name, fixed(kernel.medianUs), fixed(over(100 * kernel.medianUs, totalUs)) + "%",
         fixed(over(2e-6 * kernel.multiplyAdds, kernel.medianUs), 2),
         fixed(over(1e-3 * kernel.bytesMoved, kernel.medianUs)), std::to_string(kernel.workgroups),
         known(kernel.registers), known(kernel.spillBytes), known(kernel.sharedBytes)});
  }
  return tabulate(rows, "<>>>>>>>>");
}

std::string toText(const Report &report) {
  const DeviceProfile &profile = report.result.device;
  std::vector<Row> rows = {
      {"model", joinText(report.model, " at ", report.size.height, "x", report.size.width)},
      {"device", report.device + (report.variant.empty() ? "" : ", variant " + report.variant)},
      {"digest", report.result.digest},
      {"median", fixed(profile.medianUs) + " us; 95th percentile " + fixed(profile.p95Us) + " us"},
      {"end to end", fixed(report.result.endToEndUs) + " us"}};
  const DecodeMemory &memory = report.result.memory;
  if (memory.deviceBytes != 0)
    rows.push_back({"memory", mebibytes(memory.peakBytes) + " MiB working; " +
                                  mebibytes(memory.deviceBytes) + " MiB in all"});
  if (memory.bands > 1)
    rows.push_back({"bands", std::to_string(memory.bands)});
  return tabulate(rows, "<<") +
         (profile.kernels.empty() ? "" : "\n" + kernelTable(profile.kernels));
}

Status benchOne(const Options &options, const ModelLoader &loader, size_t index) {
  std::optional<Sides> sides;
  if (!options.sizes.empty()) {
    WAIOPS_ASSIGN(sides, parseSides(options.sizes[options.sizes.size() == 1 ? 0 : index]));
  }
  FrameArguments arguments = options.frames;
  if (options.paths.size() > 1 && arguments.inputs.size() > 1)
    arguments.inputs = {options.frames.inputs[index]};

  Frame frame;
  auto makeFrame = [&](const Interface &interface) -> Status {
    WAIOPS_ASSIGN(frame, benchmarkFrame(interface, sides, arguments, warn));
    return ok();
  };
  WAIOPS_ASSIGN(std::unique_ptr<Model> model, loader.loadFile(options.paths[index], makeFrame));
  announce(options, loader.device, *model);
  Report report{options.paths[index], model->device, loader.device.driver, model->variant,
                frame.inputs[0].shape};
  WAIOPS_ASSIGN(report.result,
                benchmark(*model, {.memoryCap = options.memoryBytes}, frame, options.milliseconds));
  if (report.result.handedOff) {
    note("the decode went to the CPU, being more than the device can hold");
    report.device = loader.device.standIn->name;
    report.driver = report.variant = "";
  }
  return print(options.json ? toJson(report) : (index > 0 ? "\n" : "") + toText(report));
}

} // namespace

static Result<Exit> bench(const Options &options, const Toolchain *toolchain) {
  size_t models = options.paths.size();
  auto fits = [&](size_t count) { return count <= 1 || count == models; };
  if (!fits(options.sizes.size()) || (models > 1 && !fits(options.frames.inputs.size())))
    return Failure{Code::Usage, "give --size and -i once, or once for each model"};
  WAIOPS_ASSIGN(GraphOptions graphOptions, options.graphOptions());
  WAIOPS_ASSIGN(Device device, openDevice(options, toolchain));
  ModelLoader loader{device, toolchain, graphOptions, options.variant};

  // One model's failure should not cost the others their turn on the device.
  Exit first = Exit::Success;
  Activity activity("model");
  for (size_t index = 0; index < models; ++index) {
    activity.setCount(index, models);
    Status status = benchOne(options, loader, index);
    if (status)
      continue;
    Failure failure = status.failure();
    if (models > 1)
      failure.message += " (model " + inQuotes(options.paths[index]) + ")";
    Exit exit = report(failure);
    first = first == Exit::Success ? exit : first;
  }
  return first;
}

static void addFlags(Flags &flags) {
  Options &options = flags.options;
  addModels(flags);
  addSizes(flags);
  flags
      .value(
          "-i,--input", options.frames.inputs, "[NAME=]FILE",
          "An input, repeated to that size; by default random. With several models: one for each")
      .oneEach();
  addReading(flags);
  addLeastScalars(flags);
  flags
      .value("--time", options.milliseconds, "MS",
             "How long to warm up, and to take each measurement; by default 300. 0 times the first "
             "decode alone")
      .wholeNumber(0, 3'600'000);
  addJson(flags);
  addLoading(flags);
}

Command benchCommand(Abilities abilities) {
  return {"bench", "Time a decode, and each of its kernels", addFlags,
          [=](const Options &options) { return bench(options, abilities.toolchain); }};
}

} // namespace waiops::tools
