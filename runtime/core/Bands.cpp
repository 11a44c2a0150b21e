#include "runtime/core/Bands.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace waiops {
namespace {

/// Toward +∞, by a positive divisor.
int64_t divideUp(int64_t dividend, int64_t divisor) {
  return dividend / divisor + (dividend % divisor > 0);
}

/// How far a plane moves when the first plane of its group moves by one row.
struct Rate {
  int64_t rows = 0, per = 1;

  Rate scaled(int64_t up, int64_t down) const {
    int64_t common = std::gcd(rows * up, per * down);
    return {rows * up / common, per * down / common};
  }
  /// Otherwise one step is taller than any plane.
  bool isUsable() const { return rows <= kMaxSideLength && per <= kMaxSideLength; }
  bool operator==(const Rate &) const = default;
};

/// Which planes have been joined so far.
class Joined {
public:
  explicit Joined(size_t planes) : parents(planes) { std::iota(parents.begin(), parents.end(), 0); }

  /// False if they were already.
  bool join(size_t left, size_t right) {
    left = rootOf(left);
    right = rootOf(right);
    parents[right] = left;
    return left != right;
  }

private:
  size_t rootOf(size_t plane) {
    while (parents[plane] != plane)
      plane = parents[plane] = parents[parents[plane]];
    return plane;
  }

  std::vector<size_t> parents;
};

} // namespace

BandCutter::BandCutter(const fb::SignatureT &signature, const DecodeShapes &whole,
                       std::span<const int64_t> scalars)
    : signature(signature), table(*signature.rows), whole(whole),
      scalars(scalars.begin(), scalars.end()) {
  auto values = evaluateExpressions(signature.shapes->expressions, {whole.inputs, scalars});
  for (uint32_t height : table.heights)
    planes.push_back({std::clamp<int64_t>(values[height].value_or(0), 0, kMaxSideLength)});
  findLinks();
  findGroups();
  findWrongRows();
  countSteps();
}

bool BandCutter::hasFixedHeight(size_t plane) const {
  return isFixedHeight(signature.shapes->expressions[table.heights[plane]]);
}

bool BandCutter::joins(const fb::RowLink &link) const {
  return link.rule() == fb::RowRule::Follows ||
         (link.rule() == fb::RowRule::Repeats && planes[link.operand()].height != 1);
}

void BandCutter::findLinks() {
  for (uint32_t result : table.results)
    planes[result].isUsed = true;
  // The compiler makes no kernel for an operator that no result depends on.
  for (const fb::RowLink &link : table.links | std::views::reverse) {
    bool isForOlderRuntimes = link.operand() == link.result() && hasFixedHeight(link.result());
    if (planes[link.result()].isUsed && !isForOlderRuntimes) {
      planes[link.operand()].isUsed = true;
      links.push_back(&link);
    }
  }
  std::ranges::reverse(links);
  for (Plane &input : std::span(planes).first(whole.inputs.size()))
    input.isUsed = true;
}

void BandCutter::findGroups() {
  // Rates spread only along links that join what was apart. So where two paths disagree, the link
  // that brings them together is blamed, and not one on the way.
  std::vector<std::vector<const fb::RowLink *>> linksAt(planes.size());
  Joined joined(planes.size());
  for (const fb::RowLink *link : links)
    if (joins(*link) && joined.join(link->operand(), link->result())) {
      linksAt[link->operand()].push_back(link);
      linksAt[link->result()].push_back(link);
    }

  std::vector<Rate> rates(planes.size());
  auto stop = [&](size_t plane, const fb::RowLink *link, Stop why) {
    if (Group &group = groups[planes[plane].group]; !group.stoppedBy)
      group = {0, link, why};
  };
  for (size_t first = 0; first < planes.size(); ++first) {
    if (rates[first].rows != 0)
      continue;
    groups.push_back({.steps = planes[first].isUsed ? kMaxSideLength : 0});
    std::vector<size_t> members{first};
    rates[first] = {1, 1};
    for (size_t next = 0; next < members.size(); ++next) {
      size_t at = members[next];
      planes[at].group = groups.size() - 1;
      for (const fb::RowLink *link : linksAt[at]) {
        bool forward = link->operand() == at;
        size_t other = forward ? link->result() : link->operand();
        if (rates[other].rows != 0)
          continue;
        Rate rate = forward ? rates[at].scaled(link->up(), link->down())
                            : rates[at].scaled(link->down(), link->up());
        if (!rate.isUsable())
          stop(at, link, Stop::LongStrides);
        rates[other] = rate.isUsable() ? rate : Rate{1, 1};
        members.push_back(other);
      }
    }
  }

  std::vector<int64_t> stepRows(groups.size(), 1); // Of each group's first plane.
  for (const fb::RowLink *link : links) {
    size_t operand = link->operand(), result = link->result();
    if (link->rule() == fb::RowRule::Whole) {
      stop(operand, link, Stop::WholePlane);
      stop(result, link, Stop::WholePlane);
    }
    if (!joins(*link))
      continue;
    if (rates[operand].scaled(link->up(), link->down()) != rates[result])
      stop(operand, link, Stop::UnequalGrowth);
    int64_t &step = stepRows[planes[operand].group];
    for (Rate rate : {rates[result], rates[operand].scaled(1, link->multiple())}) {
      if (rate.isUsable() && std::lcm(step, rate.per) <= kMaxSideLength)
        step = std::lcm(step, rate.per);
      else
        stop(operand, link, Stop::LongStrides);
    }
  }
  for (size_t at = 0; at < planes.size(); ++at)
    planes[at].rowsPerStep =
        std::max<int64_t>(stepRows[planes[at].group] / rates[at].per * rates[at].rows, 1);
}

void BandCutter::findWrongRows() {
  for (const fb::RowLink *each : links) {
    const fb::RowLink &link = *each;
    if (!joins(link))
      continue;
    const Plane &operand = planes[link.operand()];
    Plane &result = planes[link.result()];
    int64_t start = link.start_scalar() < 0
                        ? 0
                        : std::clamp<int64_t>(scalars[link.start_scalar()], 0, kMaxSideLength);
    // The first row that reads only right rows, and the first after it that does not.
    auto firstReading = [&](int64_t row, int64_t reach) {
      return std::clamp<int64_t>(divideUp(row * link.up() - start - reach, link.down()), 0,
                                 result.height);
    };
    int64_t begin = firstReading(operand.wrongBelowCut, -link.before());
    int64_t end = firstReading(operand.height - operand.wrongAboveCut, link.after());
    result.wrongBelowCut = std::max(result.wrongBelowCut, begin);
    result.wrongAboveCut = std::max(result.wrongAboveCut, result.height - end);
  }
}

void BandCutter::countSteps() {
  // Every plane keeps a right row in every band, so an edge that is repeated is right too.
  for (const Plane &plane : planes) {
    int64_t right = std::max<int64_t>(plane.height - plane.wrongBelowCut - plane.wrongAboveCut, 0);
    Group &group = groups[plane.group];
    group.steps = std::min(group.steps, right / plane.rowsPerStep);
  }
}

int64_t BandCutter::mostBands() const {
  return std::max<int64_t>(std::ranges::max(groups, {}, &Group::steps).steps, 1);
}

RowCut BandCutter::cutOf(const Plane &plane, int64_t count) const {
  int64_t steps = groups[plane.group].steps, stepsEach = divideUp(steps, count);
  return {plane.height, plane.height - (steps - stepsEach) * plane.rowsPerStep,
          stepsEach * plane.rowsPerStep, plane.wrongAboveCut};
}

Result<Bands> BandCutter::cut(int64_t count) const {
  Bands bands{.shapes = whole, .scalars = scalars};
  for (const Group &group : groups)
    if (group.steps > 1)
      bands.count = std::max(bands.count, divideUp(group.steps, divideUp(group.steps, count)));

  auto plane = planes.begin();
  for (Shape &input : bands.shapes.inputs)
    input.height = bands.inputs.emplace_back(cutOf(*plane++, count)).bandHeight;
  for (uint32_t scalar : table.length_scalars)
    bands.scalars[scalar] = cutOf(*plane++, count).bandHeight;
  for (size_t at = 0; at < planes.size(); ++at)
    if (planes[at].isUsed && hasFixedHeight(at))
      bands.fixedHeights[planes[at].height] = cutOf(planes[at], count).bandHeight;
  auto result = table.results.begin();
  for (std::vector<Shape> *shapes : {&bands.shapes.outputs, &bands.shapes.nextStates})
    for (Shape &shape : *shapes)
      shape.height = bands.outputs.emplace_back(cutOf(planes[*result++], count)).bandHeight;

  if (!agreesWithShapes(bands, count))
    return Failure{Code::File, "the bundle is damaged: its row table contradicts its shape table"};
  return bands;
}

bool BandCutter::agreesWithShapes(const Bands &bands, int64_t count) const {
  // Copies between bands trust these heights.
  for (size_t port = 0; port < bands.inputs.size(); ++port)
    if (bands.inputs[port].height != whole.inputs[port].height)
      return false;
  for (size_t port = 0; port < bands.outputs.size(); ++port)
    if (bands.outputs[port].height != whole.result(port).height)
      return false;
  // The table's conditions are not asked: they hold for unused operators too, and a band may not.
  auto values = evaluateExpressions(signature.shapes->expressions,
                                    {bands.shapes.inputs, bands.scalars, 1, bands.fixedHeights});
  for (size_t at = 0; at < planes.size(); ++at)
    if (planes[at].isUsed && values[table.heights[at]] != cutOf(planes[at], count).bandHeight)
      return false;
  return true;
}

} // namespace waiops
