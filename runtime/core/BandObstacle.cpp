// Finds the operator that keeps a decode from running in thin bands, and words the cause.
#include "runtime/core/Bands.h"

#include "runtime/core/Text.h"

#include <algorithm>
#include <cmath>

namespace waiops {
namespace {

/// A band is thin with less than this share of the picture's rows.
constexpr double kThinShare = 1.0 / 8;
/// An operator is to blame for a band that holds this share of its rows for it.
constexpr double kBlameShare = 1.0 / 4;

constexpr std::string_view kOwnScalar = "give its h a scalar that does nothing else";

template <class... Parts>
std::string blame(const fb::RowTableT &table, const fb::RowLink &link, const Parts &...parts) {
  return joinText("op:", link.site(), " (", table.names[link.name()], ") ", parts...);
}

} // namespace

BandObstacle BandCutter::describeStop(const Group &group) const {
  const fb::RowLink &link = *group.stoppedBy;
  std::string_view name = table.names[link.name()];
  if (group.stop == Stop::LongStrides)
    return {blame(table, link, "makes the graph's strides longer than any picture")};
  if (group.stop == Stop::UnequalGrowth)
    return {blame(table, link, "joins planes that do not grow together"),
            name == "crop" ? kOwnScalar : "resize them so that they do"};
  // Only an older bundle stops at a crop whose h is a number.
  const fb::Expression &height = signature.shapes->expressions[table.heights[link.result()]];
  if (name.starts_with("crop,") && height.operation() == fb::Operation::Constant)
    return {blame(table, link, "cannot be shortened in this bundle"),
            "rebuild it with `waiops-translate --upgrade`"};
  if (name.starts_with("crop"))
    return {blame(table, link, "cannot be shortened"), kOwnScalar};
  if (link.operand() == link.result())
    return {blame(table, link, "has the picture's rows, and cannot be shortened"),
            "pass it as an input"};
  return {blame(table, link, "needs the whole plane"),
          "compute it in a graph of its own and pass the result as an input"};
}

double BandCutter::stepsHeldFor(const fb::RowLink &link) const {
  const Plane &operand = planes[link.operand()], &result = planes[link.result()];
  auto steps = [](double rows, const Plane &plane) { return rows / double(plane.rowsPerStep); };
  int64_t reach = std::max<int64_t>(link.before(), 0) + std::max<int64_t>(link.after(), 0);
  double read = std::max(double(reach) / link.up(), link.down() - 1.0) + link.multiple() - 1;
  double change = steps(double(operand.height), operand) - steps(double(result.height), result);
  return std::max(steps(read, operand), std::abs(change));
}

BandObstacle BandCutter::describeCost(const fb::RowLink &link) const {
  std::string_view name = table.names[link.name()];
  int64_t from = planes[link.operand()].height, to = planes[link.result()].height;
  if (name.starts_with("crop"))
    return {blame(table, link, "drops ", from - to, " of ", from, " rows, which every band holds"),
            "crop the inputs instead"};
  if (name == "pad")
    return {blame(table, link, "adds ", to - from, " rows to every band"),
            "pad the inputs instead"};
  return {blame(table, link, "reads too many of the picture's rows"),
          name == "warp" ? "clamp its flow" : ""};
}

std::optional<BandObstacle> BandCutter::obstacle() const {
  int64_t most = mostBands();
  auto wholeRows = [](const Plane &plane) { return plane.isUsed ? plane.height : 0; };
  auto bandRows = [&](const Plane &plane) {
    return plane.isUsed ? cutOf(plane, most).bandHeight : 0;
  };
  Plane tallest = std::ranges::max(planes, {}, bandRows);
  auto held = double(bandRows(tallest));
  if (held <= 1 || held < kThinShare * double(wholeRows(std::ranges::max(planes, {}, wholeRows))))
    return std::nullopt;
  if (const Group &group = groups[tallest.group]; group.stoppedBy)
    return describeStop(group);

  const fb::RowLink *worst = nullptr;
  double toBeat = kBlameShare * held / double(tallest.rowsPerStep);
  for (const fb::RowLink *link : links)
    if (joins(*link) && planes[link->operand()].group == tallest.group &&
        stepsHeldFor(*link) > toBeat) {
      worst = link;
      toBeat = stepsHeldFor(*link);
    }
  return worst ? std::optional(describeCost(*worst)) : std::nullopt;
}

} // namespace waiops
