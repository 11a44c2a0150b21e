// How an operator describes its fields. Internal.
//
// `Fields fields()` is the one description from which a field is read and written, as JSON and as
// an attribute, and checked. A field's default is its member's initialiser.
#pragma once

#include "dialect/ops/Evaluator.h"
#include "dialect/ops/Limits.h"

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace waiops::ops {

using Pair = std::array<int64_t, 2>;    ///< Height and width.
using Padding = std::array<int64_t, 4>; ///< Top, left, bottom and right.

/// A field that names one of the graph's scalars.
struct ScalarUse {
  std::string name;
  int index = -1; ///< With `range`, set when the name is resolved.
  Interval range;
};

/// An integer, or a scalar that gives one with each decode.
struct IntegerOrScalar {
  int64_t value = 0;
  std::optional<ScalarUse> scalar;
};

/// An enumeration, whose enumerators are spelled by `choices` in order.
struct Word {
  uint8_t *choice;
  std::span<const std::string_view> choices;
};

template <class Enum> Word word(Enum &member, std::span<const std::string_view> choices) {
  static_assert(std::is_same_v<std::underlying_type_t<Enum>, uint8_t>);
  return {reinterpret_cast<uint8_t *>(&member), choices};
}

struct Field {
  using Slot = std::variant<int64_t *, std::optional<int64_t> *, bool *, Word, std::span<int64_t>,
                            Constants *, IntegerOrScalar *, std::optional<ScalarUse> *>;
  /// What the field's integers are to the certificate (SPEC §3).
  enum class Role { Parameter, Working, Product };

  std::string_view name;
  Slot slot;
  Interval range; ///< Of each integer.
  bool required = false;
  Interval length =
      kNonNegative; ///< Of a list; the graph rules check those that depend on channels.
  Role role = Role::Parameter;
  bool stored = false; ///< Whether it may be a tensor of a packed file.

  Field working() && { return role = Role::Working, *this; }
  Field product() && { return role = Role::Product, *this; }
  Field tensor() && { return role = Role::Working, stored = true, *this; }
  Field entries(Interval allowed) && { return length = allowed, *this; }
};

using Fields = std::vector<Field>;

inline Field required(std::string_view name, Field::Slot slot, Interval range = kAnyInteger) {
  return {name, slot, range, true};
}

inline Field optional(std::string_view name, Field::Slot slot, Interval range = kAnyInteger) {
  return {name, slot, range, false};
}

inline constexpr std::string_view kRoundNames[] = {"half_up", "half_even", "half_away",
                                                   "floor",   "trunc",     "double"};

/// Every mode but `double`, which only `rescale` has.
inline Field roundField(Round &round) {
  return optional("round", word(round, std::span(kRoundNames).first(size_t(Round::Double))));
}

/// The entry of a `[c]` list for a channel.
template <class A>
Val<A> perChannel(A &a, const Constants &list, Val<A> channel, int64_t absent = 0) {
  if (list.size() > 1)
    return a.lookup(list, channel);
  return a.literal(list.empty() ? absent : list[0]);
}

/// Joins lambdas into a visitor of a Field::Slot.
template <class... Lambdas> struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};
template <class... Lambdas> Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

} // namespace waiops::ops
