#include "runtime/core/Conversion.h"

#include <algorithm>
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

/// The loop has no branch, and works in the two narrow types only, so that it vectorises.
/// `To` is unsigned: the difference is known to fit, so its low bits are all there is to it.
template <class From, class To>
bool encodeAllInRange(const From *__restrict from, size_t count, From lo, From hi, To offset,
                      To *__restrict to) {
  using Bits = std::make_unsigned_t<From>;
  auto above = [lo](From value) {
    return static_cast<Bits>(static_cast<Bits>(value) - static_cast<Bits>(lo));
  };
  Bits width = above(hi), strays = 0;
  for (size_t at = 0; at < count; ++at) {
    strays |= above(from[at]) > width ? 1 : 0;
    to[at] = static_cast<To>(static_cast<To>(from[at]) - offset);
  }
  return strays == 0;
}

template <class From, class To>
void decodeAll(const From *__restrict from, size_t count, To offset, To *__restrict to) {
  for (size_t at = 0; at < count; ++at)
    to[at] = static_cast<To>(static_cast<To>(from[at]) + offset);
}

} // namespace

bool ElementType::holds(int64_t lo, int64_t hi) const {
  return withType(*this, [&]<class T>(T) { return std::in_range<T>(lo) && std::in_range<T>(hi); });
}

std::string ElementType::name() const {
  return (isSigned ? "int" : "uint") + std::to_string(8 * bytes);
}

std::optional<StrayElement> encodeElements(const void *from, ElementType type, size_t count,
                                           int64_t lo, int64_t hi, Encoding encoding, void *to) {
  return withType(type, [&]<class From>(From) -> std::optional<StrayElement> {
    const auto *elements = static_cast<const From *>(from);
    auto isStray = [&](From v) { return std::cmp_less(v, lo) || std::cmp_greater(v, hi); };
    From least = saturate<From>(lo), most = saturate<From>(hi);
    // `least` is itself a stray when the type has no value in range at all.
    bool inRange = !isStray(least) && withWidth(encoding.bytes, [&]<class T>(T) {
      using To = std::make_unsigned_t<T>;
      return encodeAllInRange(elements, count, least, most, static_cast<To>(encoding.offset),
                              static_cast<To *>(to));
    });
    if (inRange || count == 0)
      return std::nullopt;
    const From *stray = std::find_if(elements, elements + count - 1, isStray);
    return StrayElement{static_cast<size_t>(stray - elements), std::to_string(*stray)};
  });
}

void decodeElements(const void *from, Encoding encoding, size_t count, ElementType type, void *to) {
  withWidth(encoding.bytes, [&]<class From>(From) {
    withWidth(type.bytes, [&]<class T>(T) {
      using To = std::make_unsigned_t<T>;
      decodeAll(static_cast<const From *>(from), count, static_cast<To>(encoding.offset),
                static_cast<To *>(to));
    });
  });
}

} // namespace waiops
