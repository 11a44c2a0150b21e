// Other libraries' tensors, through DLPack. Internal.
#pragma once

#include <nanobind/ndarray.h>

#include <optional>

namespace waiops::python {

namespace nb = nanobind;

/// A tensor that its library has lent until `owner` goes.
struct Loan {
  nb::capsule owner;
  const nb::dlpack::dltensor *tensor;
  bool isReadOnly;
};

/// Through the table of C functions that the tensor's type may have, as PyTorch's does. That saves
/// the tens of microseconds that a `__dlpack__` written in Python takes. Nothing if it has no such
/// table, or that fails.
std::optional<Loan> borrowNatively(nb::handle tensor);

/// NumPy has no bfloat16. This views such a tensor as uint16, and gives nothing for any other.
std::optional<nb::ndarray<nb::numpy, nb::ro>> bfloat16Bits(nb::handle tensor);

} // namespace waiops::python
