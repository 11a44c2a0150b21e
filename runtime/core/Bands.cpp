#include "runtime/core/Bands.h"

#include "runtime/core/Expression.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <numeric>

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

} // namespace

BandCutter::BandCutter(const fb::SignatureT &signature, const DecodeShapes &whole,
                       std::span<const int64_t> scalars)
    : signature(signature), table(*signature.rows), whole(whole),
      scalars(scalars.begin(), scalars.end()) {
  auto values = evaluateExpressions(signature.shapes->expressions, {whole.inputs, scalars});
  for (uint32_t height : table.heights)
    planes.push_back({std::clamp<int64_t>(values[height].value_or(0), 0, kMaxSideLength)});
  findGroups();
  findWrongRows();
  countSteps();
}

bool BandCutter::joins(const fb::RowLink &link) const {
  return link.rule() == fb::RowRule::Follows ||
         (link.rule() == fb::RowRule::Repeats && planes[link.operand()].height != 1);
}

void BandCutter::findGroups() {
  std::vector<std::vector<const fb::RowLink *>> linksAt(planes.size());
  for (const fb::RowLink &link : table.links)
    if (joins(link)) {
      linksAt[link.operand()].push_back(&link);
      linksAt[link.result()].push_back(&link);
    }

  std::vector<Rate> rates(planes.size());
  for (size_t first = 0; first < planes.size(); ++first) {
    if (rates[first].rows != 0)
      continue;
    Group &group = groups.emplace_back(Group{.steps = kMaxSideLength});
    int64_t step = 1; // In rows of the first plane.
    auto require = [&](bool holds, const fb::RowLink *link, std::string_view reason) {
      if (!holds && !group.cause)
        group = {0, link, reason};
      return holds;
    };
    auto requireWholeRows = [&](Rate rate, const fb::RowLink *link) {
      int64_t longer = rate.isUsable() ? std::lcm(step, rate.per) : kMaxSideLength + 1;
      if (require(longer <= kMaxSideLength, link, "has strides that are too long"))
        step = longer;
    };

    std::vector<size_t> members{first};
    rates[first] = {1, 1};
    for (size_t next = 0; next < members.size(); ++next) {
      size_t at = members[next];
      planes[at].group = groups.size() - 1;
      for (const fb::RowLink *link : linksAt[at]) {
        bool forward = link->operand() == at;
        size_t other = forward ? link->result() : link->operand();
        Rate rate = forward ? rates[at].scaled(link->up(), link->down())
                            : rates[at].scaled(link->down(), link->up());
        requireWholeRows(rate, link);
        if (forward)
          requireWholeRows(rates[at].scaled(1, link->multiple()), link);
        if (rates[other].rows == 0) {
          rates[other] = rate.isUsable() ? rate : Rate{1, 1};
          members.push_back(other);
        }
        require(rates[other] == rate, link, "joins planes that do not grow together");
      }
    }
    for (size_t at : members)
      planes[at].rowsPerStep = std::max<int64_t>(step / rates[at].per * rates[at].rows, 1);
  }

  for (const fb::RowLink &link : table.links)
    if (link.rule() == fb::RowRule::Whole)
      for (uint32_t at : {link.operand(), link.result()})
        if (Group &group = groups[planes[at].group]; !group.cause)
          group = {0, &link, "needs the whole plane"};
}

void BandCutter::findWrongRows() {
  for (const fb::RowLink &link : table.links) {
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
  std::vector<double> farthest(groups.size());
  for (const fb::RowLink &link : table.links) {
    const Plane &operand = planes[link.operand()];
    Group &group = groups[operand.group];
    double reach = double(link.before() + link.after() + link.multiple() - 1) / link.up() /
                   double(operand.rowsPerStep);
    bool isStopped = group.cause && farthest[operand.group] == 0;
    if (joins(link) && !isStopped && reach > farthest[operand.group]) {
      farthest[operand.group] = reach;
      group = {group.steps, &link, "reads too many of the picture's rows"};
    }
  }
}

int64_t BandCutter::mostBands() const {
  return std::max<int64_t>(std::ranges::max(groups, {}, &Group::steps).steps, 1);
}

std::string BandCutter::obstacle() const {
  auto wholeRows = [&](const Plane &plane) {
    return groups[plane.group].steps > 1 ? 0 : plane.height;
  };
  Plane tallest = std::ranges::max(std::span(planes).first(whole.inputs.size()), {}, wholeRows);
  if (wholeRows(tallest) <= 1)
    return "";
  const Group &group = groups[tallest.group];
  if (!group.cause)
    return "the picture has too few rows";
  return joinText("op:", group.cause->site(), " (", table.names[group.cause->name()], ") ",
                  group.reason);
}

RowCut BandCutter::cutOf(const Plane &plane, int64_t count) const {
  int64_t steps = groups[plane.group].steps, stepsEach = divideUp(steps, count);
  return {plane.height, plane.height - (steps - stepsEach) * plane.rowsPerStep,
          stepsEach * plane.rowsPerStep, plane.wrongAboveCut};
}

Result<Bands> BandCutter::cut(int64_t count) const {
  Bands bands{.scalars = scalars};
  for (const Group &group : groups)
    if (group.steps > 1)
      bands.count = std::max(bands.count, divideUp(group.steps, divideUp(group.steps, count)));

  std::vector<Shape> inputs = whole.inputs;
  auto plane = planes.begin();
  for (Shape &input : inputs)
    input.height = bands.inputs.emplace_back(cutOf(*plane++, count)).bandHeight;
  for (uint32_t scalar : table.length_scalars)
    bands.scalars[scalar] = cutOf(*plane++, count).bandHeight;
  for (uint32_t result : table.results)
    bands.outputs.push_back(cutOf(planes[result], count));

  // Copies between bands trust these sides.
  Result<DecodeShapes> shapes = walkShapes(signature, std::move(inputs), bands.scalars);
  auto agrees = [](const RowCut &cut, Shape all, const Shape &band) {
    return std::exchange(all.height, cut.bandHeight) == cut.height && all == band;
  };
  bool sound = static_cast<bool>(shapes);
  for (size_t port = 0; sound && port < bands.inputs.size(); ++port)
    sound = agrees(bands.inputs[port], whole.inputs[port], shapes->inputs[port]);
  for (size_t port = 0; sound && port < bands.outputs.size(); ++port)
    sound = agrees(bands.outputs[port], whole.result(port), shapes->result(port));
  if (!sound)
    return Failure{Code::File, "the bundle is damaged: its row table contradicts its shape table"};
  bands.shapes = std::move(*shapes);
  return bands;
}

} // namespace waiops
