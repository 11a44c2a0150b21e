// Failures as values: the one table of codes, and a result type that carries them. Internal.
#pragma once

#include <cassert>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace waiops {

enum class Code {
  // Refusals (SPEC §1). They depend on the graph and the arguments alone.
  Malformed = 1,
  Unsupported,
  FieldRange,
  ModelMismatch,
  GeometryMismatch,
  TooLarge,
  Unproven,
  Overflow,
  // Errors.
  Usage = 32,   ///< A wrong argument, or a call out of order.
  File,         ///< A file cannot be read or written, or is not what it should be.
  NoDevice,     ///< The device is absent, or supports no variant of the bundle.
  DeviceLimit,  ///< The decode is valid, but more than this device can hold.
  DeviceFailed, ///< The device or its driver failed.
  Internal,     ///< A bug in waiops.
  Cancelled,    ///< The caller asked for the work to stop.
};

constexpr bool isRefusal(Code code) { return code <= Code::Overflow; }

/// The code as the specification spells it, such as "field_range".
std::string_view nameOf(Code code);
std::optional<Code> codeNamed(std::string_view name);

struct Failure {
  Code code;
  std::string message; ///< What was found, and what is allowed.
  std::string site;    ///< For a refusal: "load:S", "input:K", "scalar:K" or "op:K".

  /// "CODE at SITE: message" for a refusal, and the message for an error.
  std::string describe() const;
};

/// A value, or the reason why there is none.
template <class T> class [[nodiscard]] Result {
public:
  Result(T value) : state(std::move(value)) {}
  Result(Failure failure) : state(std::move(failure)) {}

  explicit operator bool() const { return state.index() == 0; }
  T &operator*() { return *operator->(); }
  const T &operator*() const { return *operator->(); }
  T *operator->() {
    assert(*this);
    return std::get_if<0>(&state);
  }
  const T *operator->() const {
    assert(*this);
    return std::get_if<0>(&state);
  }
  const Failure &failure() const {
    assert(!*this);
    return *std::get_if<1>(&state);
  }
  bool failedWith(Code code) const { return !*this && failure().code == code; }

private:
  std::variant<T, Failure> state;
};

using Status = Result<std::monostate>;
inline Status ok() { return std::monostate{}; }

} // namespace waiops

/// Returns the failure of `expression`, a Result, from the enclosing function.
#define WAIOPS_TRY(expression)                                                                     \
  do {                                                                                             \
    if (auto waiopsResult = (expression); !waiopsResult)                                           \
      return waiopsResult.failure();                                                               \
  } while (false)

/// As WAIOPS_TRY, and otherwise moves the value into `target`, which may be a declaration.
#define WAIOPS_ASSIGN(target, expression)                                                          \
  WAIOPS_ASSIGN_FROM(WAIOPS_JOIN(waiopsResult, __LINE__), target, expression)
#define WAIOPS_ASSIGN_FROM(result, target, expression)                                             \
  auto result = (expression);                                                                      \
  if (!result)                                                                                     \
    return result.failure();                                                                       \
  target = std::move(*result)
#define WAIOPS_JOIN(a, b) WAIOPS_PASTE(a, b)
#define WAIOPS_PASTE(a, b) a##b
