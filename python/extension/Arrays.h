// NumPy's arrays as the C API's buffers. Internal.
#pragma once

#include "python/extension/Handle.h"

#include <optional>

namespace waiops::python {

/// Before anything else here.
void importNumpy();

/// Unsigned where either would do, as in the files that `waiops run` writes.
waiops_type narrowestType(int64_t lo, int64_t hi);
/// NumPy's name for it.
const char *nameOf(waiops_type type);

/// Integers that the runtime can use where they lie.
struct Array {
  /// Nothing unless `tensor` is an array or a DLPack tensor in the CPU's memory, shaped (H, W),
  /// (C, H, W) or (1, C, H, W), whose elements are aligned, native and not broadcast.
  static std::optional<Array> of(nb::handle tensor);
  /// For what waiops._arguments has made ready.
  static Array require(nb::handle tensor);

  nb::object numpy; ///< It keeps the memory.
  int rank = 0;
  bool isWritable = false;
  waiops_shape shape = {};
  waiops_buffer buffer = {sizeof(waiops_buffer), WAIOPS_UINT8};
};

/// A dense tensor that is allocated and filled without the GIL, and then handed to NumPy.
class NewArray {
public:
  NewArray(waiops_shape shape, waiops_type type);
  waiops_buffer buffer() const;
  /// As (C, H, W), or with a `rank` of 4 as (1, C, H, W).
  nb::object release(int rank = 3);

private:
  waiops_shape shape;
  waiops_type type;
  size_t bytes;
  std::unique_ptr<void, void (*)(void *)> data;
};

} // namespace waiops::python
