#include "dialect/check/Walk.h"
#include "host/compiler/Compiler.h"
#include "host/files/Json.h"
#include "host/files/Text.h"
#include "lowering/Compile.h"
#include "tools/Commands.h"

#include <boost/json/serialize.hpp>

namespace json = boost::json;

namespace waiops::tools {
namespace {

struct Findings {
  Certificate certificate;
  std::vector<std::unique_ptr<fb::OutputT>> outputs;
  Target target;
  std::vector<OperatorReport> reports;
};

Interval hullOf(const OperatorBounds &bounds) {
  Interval all = bounds.results[0].hull();
  for (const TensorBounds &result : bounds.results)
    all = hull(all, result.hull());
  return all;
}

std::vector<std::string> namesOf(const OperatorBounds &bounds) {
  std::vector<std::string> names;
  for (const TensorBounds &result : bounds.results)
    names.push_back(result.name);
  return names;
}

std::string toJson(const Findings &findings) {
  json::array operators, outputs;
  for (const OperatorBounds &bounds : findings.certificate.operators) {
    const OperatorReport &report = findings.reports[operators.size()];
    std::vector<std::string> names = namesOf(bounds);
    operators.push_back(
        json::object{{"op", bounds.op},
                     {"out", json::array(names.begin(), names.end())},
                     {"lo", integerToJson(hullOf(bounds).lo)},
                     {"hi", integerToJson(hullOf(bounds).hi)},
                     {"form", report.form},
                     {"limbs", report.limbs},
                     {"kernel", report.kernel < 0 ? json::value() : json::value(report.kernel)},
                     {"reason", report.reason}});
  }
  for (const auto &output : findings.outputs)
    outputs.push_back(json::object{{"name", output->name},
                                   {"channels", output->channels},
                                   {"lo", integerToJson(output->lo)},
                                   {"hi", integerToJson(output->hi)}});
  return json::serialize(json::object{{"profile", nameOf(findings.certificate.profile)},
                                      {"target", findings.target.name},
                                      {"ops", operators},
                                      {"outputs", outputs}}) +
         "\n";
}

std::string toText(const Findings &findings) {
  std::vector<Row> rows = {
      {"#", "op", "out", "lo", "hi", "form", "limbs", "kernel", "why no faster"}};
  for (size_t index = 0; index < findings.reports.size(); ++index) {
    const OperatorBounds &bounds = findings.certificate.operators[index];
    const OperatorReport &report = findings.reports[index];
    rows.push_back({std::to_string(index), bounds.op, listed(namesOf(bounds)),
                    std::to_string(hullOf(bounds).lo), std::to_string(hullOf(bounds).hi),
                    report.form, std::to_string(report.limbs),
                    report.kernel < 0 ? "unused" : std::to_string(report.kernel), report.reason});
  }
  std::vector<Row> summary = {{"profile", std::string(nameOf(findings.certificate.profile))},
                              {"target", findings.target.name}};
  for (const auto &output : findings.outputs)
    summary.push_back(
        {"output", joinText(inQuotes(output->name), ": ", counted(output->channels, "channel"),
                            " in [", output->lo, ", ", output->hi, "]")});
  return tabulate(summary, "<<") + "\n" + tabulate(rows, "><<>><>><");
}

Result<Target> chooseTarget(const DeviceOptions &options) {
  if (options.name != "auto") {
    WAIOPS_ASSIGN(Device device, Device::open(options, true));
    if (!device.isInterpreter())
      return device.target;
  }
  return resolveTarget(options.target.empty() ? "vulkan-matrix" : options.target);
}

} // namespace

static Status check(const Options &options) {
  WAIOPS_ASSIGN(GraphOptions graphOptions, options.graphOptions());
  WAIOPS_ASSIGN(Target target, chooseTarget(options.device));
  WAIOPS_ASSIGN(Graph graph, loadAnyGraph(options.paths[0], graphOptions.mode));
  Findings findings{graph.certificate(), declaredSignature(graph.listing()).outputs, target};
  WAIOPS_ASSIGN(findings.reports, explain(graph, target, graphOptions.mode));
  return print(options.json ? printableJson(toJson(findings)) : toText(findings));
}

static void addFlags(Flags &flags) {
  DeviceOptions &device = flags.options.device;
  addModels(flags).single();
  flags.value("--target", device.target, "T",
              "A name or a file; by default the target of --device, or else vulkan-matrix");
  flags.value("--device", device.name, "DEVICE", "vulkan[:N]");
  addMode(flags);
  addJson(flags);
}

Command checkCommand() {
  return {"check", "Print a graph's certificate, and each operator's form on a target", addFlags,
          [](const Options &options) { return report(check(options)); }};
}

} // namespace waiops::tools
