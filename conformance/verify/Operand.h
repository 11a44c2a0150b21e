// A caller's tensor, once it is known to be safe to read. Internal.
#pragma once

#include "conformance/verify/ElementType.h"
#include "runtime/core/Status.h"

#include <span>
#include <string>

namespace waiops::verify {

struct Operand {
  const ElementType *type;
  std::span<const int32_t> shape;
  const uint8_t *data;
  size_t count;

  /// `role` names the tensor in messages.
  static Result<Operand> from(const tosa_tensor_t *tensor, std::string_view role);

  /// Fills `values` from the element `first` on. A double holds every floating-point element
  /// exactly, and a long double every element.
  void read(size_t first, std::span<double> values) const;
  void read(size_t first, std::span<long double> values) const;

  std::string spellElement(size_t index) const;
  /// As "[1, 0, 2]".
  std::string spellPosition(size_t index) const;
};

std::string spellSizes(std::span<const int32_t> sizes);
/// The shortest decimal that reads back as the same double.
std::string spellNumber(double value);

} // namespace waiops::verify
