#include "python/extension/Arrays.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <vector>

namespace waiops::python {
namespace {

struct TypeInfo {
  waiops_type type;
  const char *name;
  nb::dlpack::dtype dtype;
  int64_t lo;
  uint64_t hi;
};

template <class T> constexpr TypeInfo describe(waiops_type type, const char *name) {
  return {type, name, nb::dtype<T>(), std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

/// In order of preference.
constexpr TypeInfo kTypes[] = {
    describe<uint8_t>(WAIOPS_UINT8, "uint8"),    describe<int8_t>(WAIOPS_INT8, "int8"),
    describe<uint16_t>(WAIOPS_UINT16, "uint16"), describe<int16_t>(WAIOPS_INT16, "int16"),
    describe<uint32_t>(WAIOPS_UINT32, "uint32"), describe<int32_t>(WAIOPS_INT32, "int32"),
    describe<int64_t>(WAIOPS_INT64, "int64"),    describe<uint64_t>(WAIOPS_UINT64, "uint64")};

const TypeInfo &infoOf(waiops_type type) {
  return *std::ranges::find(kTypes, type, &TypeInfo::type);
}

} // namespace

waiops_type narrowestType(int64_t lo, int64_t hi) {
  auto holds = [&](const TypeInfo &info) {
    return info.lo <= lo && std::cmp_less_equal(hi, info.hi);
  };
  return std::ranges::find_if(kTypes, holds)->type;
}

const char *nameOf(waiops_type type) { return infoOf(type).name; }

waiops_shape shapeOf(const Readable &array) {
  const int64_t *sizes = array.shape_ptr();
  return {sizes[0], sizes[1], sizes[2]};
}

waiops_buffer bufferOf(const Readable &array) {
  const TypeInfo *info = std::ranges::find(kTypes, array.dtype(), &TypeInfo::dtype);
  if (info == std::end(kTypes))
    throw Failure{WAIOPS_USAGE, "a tensor's elements are not integers"};
  int64_t elementBytes = array.itemsize(), below = 0, above = 0, strides[3] = {};
  for (size_t axis = 0; axis < 3; ++axis) {
    // NumPy leaves the stride of an axis of one element arbitrary.
    if (int64_t steps = array.shape_ptr()[axis] - 1; steps > 0) {
      strides[axis] = array.stride(axis) * elementBytes;
      (strides[axis] < 0 ? below : above) += std::abs(strides[axis]) * steps;
    }
  }
  waiops_buffer buffer{sizeof(waiops_buffer), info->type};
  buffer.data = static_cast<char *>(const_cast<void *>(array.data())) - below;
  buffer.size_bytes = below + above + elementBytes;
  buffer.channel_stride_bytes = strides[0];
  buffer.row_stride_bytes = strides[1];
  buffer.column_stride_bytes = strides[2];
  return buffer;
}

NewArray::NewArray(waiops_shape shape, waiops_type type)
    : shape(shape), type(type),
      bytes(shape.channels * shape.height * shape.width * (infoOf(type).dtype.bits / 8)),
      data(std::malloc(bytes), std::free) {
  if (!data)
    throw Failure{WAIOPS_DEVICE_LIMIT, "the host is out of memory"};
}

waiops_buffer NewArray::buffer() const { return {sizeof(waiops_buffer), type, data.get(), bytes}; }

NumpyArray NewArray::release() {
  nb::capsule owner(data.get(), [](void *memory) noexcept { std::free(memory); });
  size_t sizes[] = {size_t(shape.channels), size_t(shape.height), size_t(shape.width)};
  return NumpyArray(data.release(), 3, sizes, owner, nullptr, infoOf(type).dtype);
}

std::optional<nb::ndarray<nb::numpy, nb::ro>> bfloat16Bits(nb::handle tensor) {
  constexpr nb::dlpack::dtype kBfloat16{uint8_t(nb::dlpack::dtype_code::Bfloat), 16, 1};
  nb::ndarray<nb::ro, nb::device::cpu> array;
  if (!nb::try_cast(tensor, array, /*convert=*/false) || array.dtype() != kBfloat16)
    return std::nullopt;
  using Imported = decltype(array);
  nb::capsule owner(new Imported(array),
                    [](void *kept) noexcept { delete static_cast<Imported *>(kept); });
  std::vector<size_t> sizes(array.shape_ptr(), array.shape_ptr() + array.ndim());
  return nb::ndarray<nb::numpy, nb::ro>(array.data(), sizes.size(), sizes.data(), owner,
                                        array.stride_ptr(), nb::dtype<uint16_t>());
}

} // namespace waiops::python
