#include "runtime/core/Conversion.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <type_traits>
#include <utility>

namespace waiops {
namespace {

/// Calls `visit` with a zero of the signed type of that many bytes.
template <class Visit> auto withWidth(unsigned bytes, Visit visit) {
  switch (bytes) {
  case 1:
    return visit(int8_t{});
  case 2:
    return visit(int16_t{});
  case 4:
    return visit(int32_t{});
  default:
    return visit(int64_t{});
  }
}

template <class Visit> auto withType(ElementType type, Visit visit) {
  return withWidth(type.bytes, [&]<class T>(T) {
    return type.isSigned ? visit(T{}) : visit(std::make_unsigned_t<T>{});
  });
}

template <class T> T saturate(int64_t value) {
  if (std::in_range<T>(value))
    return static_cast<T>(value);
  return value < 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}

/// Calls `visit` with the view's innermost stride: a constant if it is 1, so that loops vectorise.
template <class Visit> void withStride(const HostView &view, Visit visit) {
  if (view.inner.stride == 1)
    visit(std::integral_constant<int64_t, 1>{});
  else
    visit(view.inner.stride);
}

/// Calls `visit` with where each innermost run starts, in the view and in a dense tensor, and with
/// its length. Rows go outermost when channels are interleaved, so that the caller's memory is
/// crossed once.
template <class Visit> void forEachRun(const HostView &view, const Crew &crew, Visit visit) {
  constexpr int64_t kPartElements = 1 << 18;
  bool swapped = std::abs(view.outer.stride) < std::abs(view.middle.stride);
  int64_t fast = swapped ? view.outer.count : view.middle.count, length = view.inner.count;
  int64_t total = view.outer.count * view.middle.count * length;
  auto visitPart = [&](uint32_t part) {
    int64_t at = part * kPartElements, left = std::min(kPartElements, total - at);
    int64_t first = at / length / fast, second = at / length % fast;
    for (int64_t inner = at % length; left > 0; inner = 0) {
      int64_t outer = swapped ? second : first, middle = swapped ? first : second;
      int64_t count = std::min(length - inner, left);
      visit(outer * view.outer.stride + middle * view.middle.stride + inner * view.inner.stride,
            (outer * view.middle.count + middle) * length + inner, count);
      left -= count;
      if (++second == fast)
        second = 0, ++first;
    }
  };
  crew.share(uint32_t((total + kPartElements - 1) / kPartElements), std::ref(visitPart));
}

/// The loop has no branch, and works in the two narrow types only, so that it vectorises.
/// `To` is unsigned: the difference is known to fit, so its low bits are all there is to it.
template <class From, class Stride, class To>
bool encodeAllInRange(const From *__restrict from, Stride stride, int64_t count, From lo, From hi,
                      To offset, To *__restrict to) {
  using Bits = std::make_unsigned_t<From>;
  auto above = [lo](From value) {
    return static_cast<Bits>(static_cast<Bits>(value) - static_cast<Bits>(lo));
  };
  Bits width = above(hi), strays = 0;
  for (int64_t at = 0; at < count; ++at) {
    strays |= above(from[at * stride]) > width ? 1 : 0;
    to[at] = static_cast<To>(static_cast<To>(from[at * stride]) - offset);
  }
  return strays == 0;
}

template <class From, class Stride, class To>
void decodeAll(const From *__restrict from, int64_t count, To offset, To *__restrict to,
               Stride stride) {
  for (int64_t at = 0; at < count; ++at)
    to[at * stride] = static_cast<To>(static_cast<To>(from[at]) + offset);
}

template <class T> bool isStray(T value, int64_t lo, int64_t hi) {
  return std::cmp_less(value, lo) || std::cmp_greater(value, hi);
}

/// There is one, unless the caller has been changing its buffer meanwhile.
template <class T> StrayElement firstStray(const HostView &view, int64_t lo, int64_t hi) {
  const auto *elements = static_cast<const T *>(view.first);
  size_t position = 0;
  for (int64_t outer = 0; outer < view.outer.count; ++outer)
    for (int64_t middle = 0; middle < view.middle.count; ++middle)
      for (int64_t inner = 0; inner < view.inner.count; ++inner, ++position)
        if (T value = elements[outer * view.outer.stride + middle * view.middle.stride +
                               inner * view.inner.stride];
            isStray(value, lo, hi))
          return {position, std::to_string(value)};
  return {0, "a value that has since changed"};
}

/// Gives whether all were from `lo` to `hi`.
template <class From, class To>
bool encodePixelsAs(const Pixels &from, From lo, From hi, To offset, To *to, int64_t pitch,
                    const Crew &crew) {
  // So few pixels stay in the cache while each of their channels is taken in turn.
  constexpr int64_t kBlock = 256, kPartElements = 1 << 18;
  const auto *first = static_cast<const From *>(from.first);
  int64_t channels = from.shape.channels, plane = from.shape.height * from.shape.width;
  int64_t partPixels = std::max(kPartElements / channels, kBlock);
  std::atomic<bool> inRange = true;
  auto encodePart = [&](uint32_t part) {
    int64_t begin = part * partPixels, end = std::min(begin + partPixels, plane);
    auto encode = [&](int64_t there, auto stride, int64_t count, int64_t here) {
      if (!encodeAllInRange(first + there, stride, count, lo, hi, offset, to + here))
        inRange = false;
    };
    if (pitch != 0)
      for (int64_t pixel = begin; pixel < end; ++pixel)
        encode(pixel * from.pitch, std::integral_constant<int64_t, 1>{}, channels, pixel * pitch);
    else
      for (int64_t pixel = begin; pixel < end; pixel += kBlock)
        for (int64_t channel = 0; channel < channels; ++channel)
          encode(pixel * from.pitch + channel, from.pitch, std::min(kBlock, end - pixel),
                 channel * plane + pixel);
  };
  crew.share(uint32_t((plane + partPixels - 1) / partPixels), std::ref(encodePart));
  return inRange;
}

} // namespace

ElementType ElementType::narrowest(ValueRange bound) {
  ElementType type{1, true};
  while (!type.holds(bound.lo, bound.hi))
    type.bytes *= 2;
  return type;
}

bool ElementType::holds(int64_t lo, int64_t hi) const {
  return withType(*this, [&]<class T>(T) { return std::in_range<T>(lo) && std::in_range<T>(hi); });
}

ValueRange ElementType::range() const {
  return withType(*this, []<class T>(T) {
    return ValueRange{static_cast<int64_t>(saturate<T>(INT64_MIN)),
                      static_cast<int64_t>(saturate<T>(INT64_MAX))};
  });
}

std::string ElementType::name() const {
  return (isSigned ? "int" : "uint") + std::to_string(8 * bytes);
}

std::optional<StrayElement> encodeElements(const HostView &from, int64_t lo, int64_t hi,
                                           Encoding encoding, void *to, const Crew &crew) {
  return withType(from.type, [&]<class From>(From) -> std::optional<StrayElement> {
    From least = saturate<From>(lo), most = saturate<From>(hi);
    // `least` is itself a stray when the type has no value in range at all.
    std::atomic<bool> inRange = !isStray(least, lo, hi);
    withWidth(encoding.bytes, [&]<class T>(T) {
      using To = std::make_unsigned_t<T>;
      withStride(from, [&](auto stride) {
        forEachRun(from, crew, [&](int64_t there, int64_t here, int64_t count) {
          if (!encodeAllInRange(static_cast<const From *>(from.first) + there, stride, count, least,
                                most, static_cast<To>(encoding.offset),
                                static_cast<To *>(to) + here))
            inRange = false;
        });
      });
    });
    if (inRange)
      return std::nullopt;
    return firstStray<From>(from, lo, hi);
  });
}

void decodeElements(const void *from, Encoding encoding, const HostView &to, const Crew &crew) {
  withWidth(encoding.bytes, [&]<class From>(From) {
    withWidth(to.type.bytes, [&]<class T>(T) {
      using To = std::make_unsigned_t<T>;
      withStride(to, [&](auto stride) {
        forEachRun(to, crew, [&](int64_t there, int64_t here, int64_t count) {
          decodeAll(static_cast<const From *>(from) + here, count, static_cast<To>(encoding.offset),
                    static_cast<To *>(to.first) + there, stride);
        });
      });
    });
  });
}

std::optional<size_t> encodePixels(const Pixels &from, std::optional<ValueRange> check,
                                   Encoding encoding, void *to, int64_t pitch, const Crew &crew) {
  int64_t plane = from.shape.height * from.shape.width;
  if (!check && pitch == from.pitch) {
    // One long run is faster than many short ones, and junk may stay junk.
    auto addend = static_cast<int64_t>(-static_cast<uint64_t>(encoding.offset));
    decodeElements(from.first, {from.bytes, addend},
                   HostView::dense({encoding.bytes}, to, plane * pitch), crew);
    return std::nullopt;
  }
  auto [lo, hi] = check.value_or(ValueRange{INT64_MIN, INT64_MAX});
  return withWidth(from.bytes, [&]<class From>(From) -> std::optional<size_t> {
    From least = saturate<From>(lo), most = saturate<From>(hi);
    auto encodeAs = [&]<class T>(T) {
      using To = std::make_unsigned_t<T>;
      return encodePixelsAs(from, least, most, static_cast<To>(encoding.offset),
                            static_cast<To *>(to), pitch, crew);
    };
    if (!isStray(least, lo, hi) && withWidth(encoding.bytes, encodeAs))
      return std::nullopt;
    HostView view{.first = const_cast<void *>(from.first),
                  .middle = {from.shape.channels, 1},
                  .inner = {plane, from.pitch}};
    return firstStray<From>(view, lo, hi).position;
  });
}

ValueRange measureElements(const void *from, Encoding encoding, size_t count) {
  return withWidth(encoding.bytes, [&]<class T>(T) {
    const auto *elements = static_cast<const T *>(from);
    T least = elements[0], most = least;
    for (size_t at = 0; at < count; ++at) {
      least = std::min(least, elements[at]);
      most = std::max(most, elements[at]);
    }
    return ValueRange{least + encoding.offset, most + encoding.offset};
  });
}

} // namespace waiops
