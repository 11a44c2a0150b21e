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

} // namespace

Result<HostView> viewOf(const HostBuffer &buffer, const Shape &shape, Access access,
                        std::string_view name) {
  auto misuse = [&](const auto &...parts) {
    return Failure{Code::Usage, joinText("the buffer for '", name, "' ", parts...)};
  };
  const int64_t elementBytes = buffer.type.bytes;
  if (!buffer.data || reinterpret_cast<uintptr_t>(buffer.data) % elementBytes != 0)
    return misuse("is null, or not aligned to its elements");

  Axes axes = {{{shape.channels}, {shape.height}, {shape.width}}};
  int64_t following = 1, reach = 0, start = 0;
  for (size_t index = axes.size(); index-- > 0;) {
    HostView::Axis &axis = axes[index];
    int64_t given = buffer.strideBytes[index];
    if (given % elementBytes != 0)
      return misuse("has a stride of ", given, " bytes, and its elements have ", elementBytes);
    axis.stride = given == 0 ? following : given / elementBytes;
    if (int64_t most = kMostElements / axis.count; axis.stride > most || axis.stride < -most)
      return misuse("has strides that reach past any memory");
    following = axis.count * std::abs(axis.stride);
    reach += reachOf(axis);
    start += axis.stride < 0 ? reachOf(axis) : 0;
  }
  if (auto needed = static_cast<uint64_t>((reach + 1) * elementBytes); buffer.bytes < needed)
    return misuse("has ", buffer.bytes, " bytes, and needs ", needed);
  if (access == Access::Write && !keepsElementsApart(axes))
    return misuse("is written, and its strides make channels, rows or columns overlap");

  auto [outer, middle, inner] = merged(axes);
  return HostView{buffer.type, static_cast<uint8_t *>(buffer.data) + start * elementBytes, outer,
                  middle, inner};
}

} // namespace waiops
