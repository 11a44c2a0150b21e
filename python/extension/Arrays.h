// DLPack tensors as the C API's buffers. Internal.
#pragma once

#include "python/extension/Handle.h"

#include <nanobind/ndarray.h>

#include <optional>

namespace waiops::python {

namespace nb = nanobind;

using Readable = nb::ndarray<nb::ro, nb::ndim<3>, nb::device::cpu>;
using Writable = nb::ndarray<nb::ndim<3>, nb::device::cpu>;
using NumpyArray = nb::ndarray<nb::numpy>;

/// Unsigned where either would do, as in the files that `waiops run` writes.
waiops_type narrowestType(int64_t lo, int64_t hi);
/// NumPy's name for it.
const char *nameOf(waiops_type type);

/// These two need no GIL.
waiops_shape shapeOf(const Readable &array);
waiops_buffer bufferOf(const Readable &array);

/// A dense tensor that is allocated and filled without the GIL, and then handed to NumPy.
class NewArray {
public:
  NewArray(waiops_shape shape, waiops_type type);
  waiops_buffer buffer() const;
  NumpyArray release();

private:
  waiops_shape shape;
  waiops_type type;
  size_t bytes;
  std::unique_ptr<void, void (*)(void *)> data;
};

/// NumPy has no bfloat16. This views such a tensor as uint16, and gives nothing for any other.
std::optional<nb::ndarray<nb::numpy, nb::ro>> bfloat16Bits(nb::handle tensor);

} // namespace waiops::python
