#include "runtime/core/Plan.h"

#include "runtime/core/Text.h"

#include <algorithm>
#include <limits>

namespace waiops {
namespace {

/// Past any device, and small enough that the sum over a decode's buffers stays in 64 bits.
constexpr int64_t kMaxBufferBytes = int64_t{1} << 36;

class Planner {
public:
  Planner(const fb::VariantT &variant, const ExpressionArguments &arguments)
      : variant(variant), values(evaluateExpressions(variant.expressions, arguments)) {
    plan.bufferBytes.resize(variant.buffers.size());
  }

  Result<uint64_t> atMost(uint32_t expression, int64_t most, std::string_view what) const {
    CheckedSize value = values[expression];
    if (value && *value <= most)
      return static_cast<uint64_t>(std::max<int64_t>(*value, 0));
    return Failure{Code::DeviceLimit,
                   joinText("the decode is more than variant '", variant.name, "' can hold: ", what,
                            " is ", value ? std::to_string(*value) : "past 64 bits",
                            ", and the most is ", most)};
  }

  Result<uint64_t> bytesOf(const fb::BufferT &buffer) const {
    return atMost(buffer.bytes, kMaxBufferBytes, "a buffer's size in bytes");
  }

  /// A figure that is only reported, and so never stops a decode.
  uint64_t statistic(uint32_t expression) const {
    return std::max<int64_t>(values[expression].value_or(0), 0);
  }

  void setBufferBytes(size_t number, uint64_t bytes) {
    plan.bufferBytes[number] = roundUp(std::max<uint64_t>(bytes, 1), kBufferUnit);
  }

  Status addDispatches(bool initialisers) {
    for (size_t number = 0; number < variant.dispatches.size(); ++number)
      if ((variant.dispatches[number]->stage == fb::Stage::Initialise) == initialisers)
        WAIOPS_TRY(addDispatch(number));
    return ok();
  }

  Result<uint64_t> bytesAt(const fb::PortT &port, const Shape &shape) const {
    uint64_t bytes = shape.elements() * port.element_bytes;
    uint64_t pixels = shape.height * shape.width;
    if (bytes > plan.bufferBytes[port.buffer] ||
        (port.held && pixels * port.held->pixel_bytes > plan.bufferBytes[port.held->buffer]))
      return Failure{Code::File, joinText("the bundle is damaged: in variant '", variant.name,
                                          "', a port's tensor is larger than its buffer")};
    return bytes;
  }

  Plan plan;

private:
  Status addDispatch(size_t number) {
    const fb::DispatchT &dispatch = *variant.dispatches[number];
    PlannedDispatch planned{.number = number};
    // The bound leaves room to round the count up without a workgroup's number wrapping.
    WAIOPS_ASSIGN(
        planned.workgroups,
        atMost(dispatch.workgroups, std::numeric_limits<int32_t>::max(), "a count of workgroups"));
    if (planned.workgroups == 0)
      return ok();
    for (size_t at = 0; at < dispatch.parameters.size(); ++at) {
      uint32_t parameter = dispatch.parameters[at];
      WAIOPS_TRY(atMost(parameter, std::numeric_limits<int64_t>::max(), "a kernel's parameter"));
      planned.parameters[at] = static_cast<uint32_t>(*values[parameter]);
    }
    planned.multiplyAdds = statistic(dispatch.multiply_adds);
    planned.bytesMoved = statistic(dispatch.bytes_moved);
    plan.dispatches.push_back(planned);
    return ok();
  }

  const fb::VariantT &variant;
  std::vector<CheckedSize> values;
};

} // namespace

Result<Plan> planInitialisers(const fb::BundleT &bundle, const fb::VariantT &variant,
                              int64_t computeUnits) {
  Planner planner(variant, {.computeUnits = computeUnits});
  for (size_t number = 0; number < variant.buffers.size(); ++number) {
    const fb::BufferT &buffer = *variant.buffers[number];
    if (buffer.kind == fb::BufferKind::Source) {
      planner.setBufferBytes(number, bundle.source.size());
    } else if (buffer.kind == fb::BufferKind::Constants) {
      planner.setBufferBytes(number, variant.constants.size());
    } else if (buffer.kind == fb::BufferKind::Resident) {
      WAIOPS_ASSIGN(uint64_t bytes, planner.bytesOf(buffer));
      planner.setBufferBytes(number, bytes);
    }
  }
  WAIOPS_TRY(planner.addDispatches(true));
  return std::move(planner.plan);
}

Result<Plan> planDecode(const fb::VariantT &variant, const DecodeShapes &shapes,
                        std::span<const int64_t> scalars, int64_t computeUnits,
                        const BandHeights &bandHeights) {
  Planner planner(variant, {shapes.inputs, scalars, computeUnits, bandHeights});
  Plan &plan = planner.plan;
  for (const fb::Limit &limit : variant.limits)
    WAIOPS_TRY(planner.atMost(limit.expression(), limit.most(), "one of its sizes"));

  for (size_t number = 0; number < variant.buffers.size(); ++number) {
    const fb::BufferT &buffer = *variant.buffers[number];
    if (!belongsToDecode(buffer.kind))
      continue;
    WAIOPS_ASSIGN(uint64_t bytes, planner.bytesOf(buffer));
    planner.setBufferBytes(number, bytes);
    plan.peakBytes += bytes - std::min(bytes, planner.statistic(buffer.edge_bytes));
  }
  WAIOPS_TRY(planner.addDispatches(false));

  for (size_t number = 0; number < variant.inputs.size(); ++number) {
    WAIOPS_ASSIGN(plan.inputBytes.emplace_back(),
                  planner.bytesAt(*variant.inputs[number], shapes.inputs[number]));
  }
  for (size_t number = 0; number < variant.outputs.size(); ++number) {
    WAIOPS_ASSIGN(plan.outputBytes.emplace_back(),
                  planner.bytesAt(*variant.outputs[number], shapes.result(number)));
  }
  return std::move(plan);
}

} // namespace waiops
