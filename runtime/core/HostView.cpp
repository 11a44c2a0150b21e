#include "runtime/core/HostView.h"

#include "runtime/core/Text.h"

#include <algorithm>
#include <cstdlib>

namespace waiops {
namespace {

using Axes = std::array<HostView::Axis, 3>;

/// Past any address space, and small enough that sums of three such reaches stay in 64 bits.
constexpr int64_t kMostElements = int64_t{1} << 56;

/// The elements from an axis's first to its last.
int64_t reachOf(const HostView::Axis &axis) { return (axis.count - 1) * std::abs(axis.stride); }

/// Whether each axis steps over all that the finer ones reach.
bool keepsElementsApart(Axes axes) {
  std::ranges::sort(axes, {}, [](const HostView::Axis &axis) { return std::abs(axis.stride); });
  int64_t reach = 0;
  for (const HostView::Axis &axis : axes) {
    if (axis.count > 1 && std::abs(axis.stride) <= reach)
      return false;
    reach += reachOf(axis);
  }
  return true;
}

/// Drops axes of one element, merges those that follow on, and keeps the rest innermost.
Axes merged(const Axes &axes) {
  Axes kept = {{{}, {}, {1, 1}}};
  size_t at = kept.size() - 1;
  for (size_t index = axes.size(); index-- > 0;) {
    const HostView::Axis &axis = axes[index];
    if (axis.count == 1)
      continue;
    if (kept[at].count == 1)
      kept[at] = axis;
    else if (axis.stride == kept[at].count * kept[at].stride)
      kept[at].count *= axis.count;
    else
      kept[--at] = axis;
  }
  return kept;
}

Axes axesOf(const Shape &shape, const Strides &strides) {
  return {{{shape.channels, strides[0]}, {shape.height, strides[1]}, {shape.width, strides[2]}}};
}

template <class... Parts> Failure misuse(std::string_view name, const Parts &...parts) {
  return {Code::Usage, joinText("the buffer for '", name, "' ", parts...)};
}

} // namespace

Status Placement::requireWritable(const Shape &shape, std::string_view name) const {
  if (!keepsElementsApart(axesOf(shape, strides)))
    return misuse(name, "is written, and its strides make channels, rows or columns overlap");
  return ok();
}

Result<Placement> placementOf(ElementType type, uint64_t bytes, const Strides &strideBytes,
                              const Shape &shape, std::string_view name) {
  const int64_t elementBytes = type.bytes;
  Axes axes = axesOf(shape, {});
  Placement placement{.end = 1};
  int64_t following = 1;
  for (size_t index = axes.size(); index-- > 0;) {
    HostView::Axis &axis = axes[index];
    int64_t given = strideBytes[index];
    if (given % elementBytes != 0)
      return misuse(name, "has a stride of ", given, " bytes, and its elements have ",
                    elementBytes);
    axis.stride = placement.strides[index] = given == 0 ? following : given / elementBytes;
    if (int64_t most = kMostElements / axis.count; axis.stride > most || axis.stride < -most)
      return misuse(name, "has strides that reach past any memory");
    following = axis.count * std::abs(axis.stride);
    placement.end += reachOf(axis);
    placement.first += axis.stride < 0 ? reachOf(axis) : 0;
  }
  if (auto needed = static_cast<uint64_t>(placement.end * elementBytes); bytes < needed)
    return misuse(name, "has ", bytes, " bytes, and needs ", needed);
  return placement;
}

Result<HostView> viewOf(const HostBuffer &buffer, const Shape &shape, Access access,
                        std::string_view name) {
  if (!buffer.data || reinterpret_cast<uintptr_t>(buffer.data) % buffer.type.bytes != 0)
    return misuse(name, "is null, or not aligned to its elements");
  WAIOPS_ASSIGN(Placement placement,
                placementOf(buffer.type, buffer.bytes, buffer.strideBytes, shape, name));
  if (access == Access::Write)
    WAIOPS_TRY(placement.requireWritable(shape, name));
  auto [outer, middle, inner] = merged(axesOf(shape, placement.strides));
  void *first = static_cast<uint8_t *>(buffer.data) + placement.first * buffer.type.bytes;
  return HostView{buffer.type, first, outer, middle, inner};
}

} // namespace waiops
