#include "conformance/Tally.h"

#include "host/files/Markup.h"
#include "host/files/Text.h"

#include <boost/json/serialize.hpp>

#include <algorithm>
#include <set>

namespace json = boost::json;

namespace waiops::conformance {
namespace {

constexpr const char *kForms[] = {"wide",         "narrow",    "guarded",
                                  "tiled.matrix", "tiled.dot", "tiled.scalar"};

} // namespace

std::string reportOf(const std::string &id, const Problem &problem) {
  return printable(joinText(problem.error ? "error: " : "mismatch: ", id, ", ", problem.where, ": ",
                            problem.message));
}

Tally::Tally(std::span<const Mode> asked) {
  for (Mode mode : asked)
    modes[mode];
  for (const char *form : kForms)
    forms[form];
}

void Tally::add(const Outcome &outcome) {
  ++vectors;
  loadRefused += outcome.refusedAtLoad;
  std::set<Counts *> reached; // A vector counts once for each of these.
  auto count = [&](Counts &counts, int64_t items) {
    counts.items += items;
    counts.vectors += reached.insert(&counts).second;
  };
  for (const ModeOutcome &mode : outcome.modes) {
    decodes += mode.decodes;
    refusals += mode.refusals;
    handOffs += mode.handOffs;
    count(modes[mode.mode], mode.decodes);
    for (const std::string &form : mode.forms)
      count(forms[form], 1);
    if (mode.limbOperators > 0)
      count(limbs, mode.limbOperators);
    for (const std::string &variant : mode.variants)
      count(variants[variant], mode.decodes);
    for (const auto &[variant, why] : mode.skipped)
      skipped[variant] = {skipped[variant].sequences + 1, why};
  }
  for (const Problem &problem : outcome.problems) {
    ++(problem.error ? errors : mismatches);
    firstError = firstError ? firstError : problem.error;
  }
  addJunitCase(outcome);
}

std::string Tally::toText() const {
  auto rowOf = [](std::string_view name, Counts counts) {
    return Row{std::string(name), std::to_string(counts.vectors), std::to_string(counts.items)};
  };
  std::vector<Row> rows = {{"mode", "vectors", "decodes"}};
  for (auto [mode, counts] : modes)
    rows.push_back(rowOf(nameOf(mode), counts));
  if (!variants.empty()) {
    rows.insert(rows.end(), {Row{}, Row{"variant", "vectors", "decodes"}});
    for (const auto &[variant, counts] : variants)
      rows.push_back(rowOf(variant, counts));
    rows.insert(rows.end(), {Row{}, Row{"form", "vectors", "operators"}});
    for (const auto &[form, counts] : forms)
      rows.push_back(rowOf(form, counts));
    rows.push_back(rowOf("with limbs", limbs));
  }
  return joinText(tabulate(rows, "<>>"), "\n", counted(vectors, "vector"), " (", loadRefused,
                  " refused at load), ", counted(decodes, "decode"), " (", refusals, " refused, ",
                  handOffs, " handed to the CPU): ", mismatches,
                  mismatches == 1 ? " mismatch, " : " mismatches, ", counted(errors, "error"),
                  "\n");
}

std::string Tally::toJson() const {
  json::object byMode, byForm;
  for (auto [mode, counts] : modes)
    byMode[nameOf(mode)] = {{"vectors", counts.vectors}, {"decodes", counts.items}};
  for (const auto &[form, counts] : forms)
    byForm[form] = {{"ops", counts.items}, {"vectors", counts.vectors}};
  return json::serialize(json::object{{"vectors", vectors},
                                      {"decodes", decodes},
                                      {"refusals", refusals},
                                      {"load_refused", loadRefused},
                                      {"cpu", handOffs},
                                      {"mismatches", mismatches},
                                      {"errors", errors},
                                      {"modes", byMode},
                                      {"forms", byForm}}) +
         "\n";
}

void Tally::addJunitCase(const Outcome &outcome) {
  junitCases += joinText(R"(<testcase classname="waiops.conform" name=")", markupText(outcome.id),
                         R"(" time=")", std::to_string(outcome.seconds), "\">");
  if (!outcome.problems.empty()) {
    bool failed = std::ranges::any_of(outcome.problems, [](const auto &one) { return !one.error; });
    ++(failed ? junitFailures : junitErrors);
    std::string_view element = failed ? "failure" : "error";
    junitCases +=
        joinText("<", element, " message=\"", markupText(outcome.problems[0].message), "\">");
    for (const Problem &problem : outcome.problems)
      junitCases += markupText(reportOf(outcome.id, problem)) + "\n";
    junitCases += joinText("</", element, ">");
  }
  junitCases += "</testcase>\n";
}

std::string Tally::toJunit(const std::string &device) const {
  std::string counts = joinText("tests=\"", vectors, "\" failures=\"", junitFailures,
                                "\" errors=\"", junitErrors, "\"");
  return joinText("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ", counts,
                  ">\n<testsuite name=\"", markupText(device), "\" ", counts, ">\n", junitCases,
                  "</testsuite>\n</testsuites>\n");
}

std::vector<std::string> Tally::skipNotes() const {
  std::vector<std::string> notes;
  for (const auto &[variant, skip] : skipped)
    notes.push_back(joinText("skipped the variant ", variant, " in ",
                             counted(skip.sequences, "sequence"), ": ", skip.why));
  return notes;
}

} // namespace waiops::conformance
