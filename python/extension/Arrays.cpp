#include "python/extension/Arrays.h"

#include "python/extension/DLPack.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

namespace waiops::python {
namespace {

constexpr int kMostRank = 4;

struct TypeInfo {
  waiops_type type;
  const char *name;
  int number; ///< NumPy's.
  nb::dlpack::dtype dtype;
  int64_t lo;
  uint64_t hi;

  int64_t bytes() const { return dtype.bits / 8; }
};

template <class T> constexpr TypeInfo describe(waiops_type type, const char *name, int number) {
  using Limits = std::numeric_limits<T>;
  return {type, name, number, nb::dtype<T>(), Limits::min(), Limits::max()};
}

/// In order of preference.
constexpr TypeInfo kTypes[] = {describe<uint8_t>(WAIOPS_UINT8, "uint8", NPY_UINT8),
                               describe<int8_t>(WAIOPS_INT8, "int8", NPY_INT8),
                               describe<uint16_t>(WAIOPS_UINT16, "uint16", NPY_UINT16),
                               describe<int16_t>(WAIOPS_INT16, "int16", NPY_INT16),
                               describe<uint32_t>(WAIOPS_UINT32, "uint32", NPY_UINT32),
                               describe<int32_t>(WAIOPS_INT32, "int32", NPY_INT32),
                               describe<int64_t>(WAIOPS_INT64, "int64", NPY_INT64),
                               describe<uint64_t>(WAIOPS_UINT64, "uint64", NPY_UINT64)};

const TypeInfo &infoOf(waiops_type type) {
  return *std::ranges::find(kTypes, type, &TypeInfo::type);
}

/// NumPy has more than one number for a type, such as `long` and `long long`.
const TypeInfo &infoOf(PyArrayObject *integers) {
  return *std::ranges::find_if(kTypes, [&](const TypeInfo &info) {
    return info.bytes() == PyArray_ITEMSIZE(integers) &&
           (info.lo == 0) == PyArray_ISUNSIGNED(integers);
  });
}

PyArrayObject *asArray(nb::handle array) { return reinterpret_cast<PyArrayObject *>(array.ptr()); }

/// With no strides, it is dense.
nb::object viewOf(nb::object owner, void *data, const TypeInfo &type, int rank,
                  const npy_intp *sizes, const npy_intp *strideBytes, bool isWritable) {
  nb::object array = nb::steal(
      PyArray_NewFromDescr(&PyArray_Type, PyArray_DescrFromType(type.number), rank, sizes,
                           strideBytes, data, isWritable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (!array.is_valid() || PyArray_SetBaseObject(asArray(array), owner.release().ptr()) != 0)
    throw nb::python_error();
  return array;
}

nb::object viewOf(Loan loan) {
  const nb::dlpack::dltensor &lent = *loan.tensor;
  const TypeInfo *type = std::ranges::find(kTypes, lent.dtype, &TypeInfo::dtype);
  if (type == std::end(kTypes) || lent.device.device_type != nb::device::cpu::value ||
      lent.ndim > kMostRank || !lent.data)
    return {};
  npy_intp sizes[kMostRank], strideBytes[kMostRank];
  for (int axis = 0; axis < lent.ndim; ++axis) {
    sizes[axis] = lent.shape[axis];
    strideBytes[axis] = lent.strides ? lent.strides[axis] * type->bytes() : 0;
  }
  return viewOf(std::move(loan.owner), static_cast<char *>(lent.data) + lent.byte_offset, *type,
                lent.ndim, sizes, lent.strides ? strideBytes : nullptr, !loan.isReadOnly);
}

PyObject *fromDLPack = nullptr;

/// An array that shares the tensor's memory, or no object. The caller's slower way says why not.
nb::object toNumpy(nb::handle tensor) {
  if (PyArray_Check(tensor.ptr()))
    return nb::borrow(tensor);
  if (std::optional<Loan> loan = borrowNatively(tensor))
    return viewOf(std::move(*loan));
  nb::object array = nb::steal(PyObject_CallOneArg(fromDLPack, tensor.ptr()));
  if (!array.is_valid() && !PyErr_ExceptionMatches(PyExc_Exception))
    throw nb::python_error();
  PyErr_Clear();
  return array;
}

} // namespace

void importNumpy() {
  if (PyArray_ImportNumPyAPI() != 0)
    throw nb::python_error();
  fromDLPack = nb::getattr(nb::module_::import_("numpy"), "from_dlpack").release().ptr();
}

waiops_type narrowestType(int64_t lo, int64_t hi) {
  auto holds = [&](const TypeInfo &info) {
    return info.lo <= lo && std::cmp_less_equal(hi, info.hi);
  };
  return std::ranges::find_if(kTypes, holds)->type;
}

const char *nameOf(waiops_type type) { return infoOf(type).name; }

std::optional<Array> Array::of(nb::handle tensor) {
  Array array{toNumpy(tensor)};
  PyArrayObject *given = asArray(array.numpy);
  if (!given || !PyArray_ISINTEGER(given) || !PyArray_ISBEHAVED_RO(given))
    return std::nullopt;
  int rank = array.rank = PyArray_NDIM(given);
  if (rank < 2 || rank > kMostRank || (rank == kMostRank && PyArray_DIM(given, 0) != 1))
    return std::nullopt;

  int64_t sizes[] = {1, 1, 1}, strides[3] = {}, below = 0, above = 0;
  bool repeats = false;
  for (int axis = std::max(3 - rank, 0); axis < 3; ++axis) {
    sizes[axis] = PyArray_DIM(given, rank - 3 + axis);
    // NumPy leaves the stride of an axis of one element arbitrary.
    if (int64_t steps = sizes[axis] - 1; steps > 0) {
      strides[axis] = PyArray_STRIDE(given, rank - 3 + axis);
      (strides[axis] < 0 ? below : above) += std::abs(strides[axis]) * steps;
      repeats = repeats || strides[axis] == 0;
    }
  }
  // To the runtime, a stride of 0 means a dense axis. It refuses an empty tensor by its shape.
  if (repeats && std::ranges::min(sizes) != 0)
    return std::nullopt;
  const TypeInfo &type = infoOf(given);
  array.isWritable = PyArray_ISWRITEABLE(given);
  array.shape = {sizes[0], sizes[1], sizes[2]};
  array.buffer.type = type.type;
  array.buffer.data = PyArray_BYTES(given) - below;
  array.buffer.size_bytes = below + above + type.bytes();
  array.buffer.channel_stride_bytes = strides[0];
  array.buffer.row_stride_bytes = strides[1];
  array.buffer.column_stride_bytes = strides[2];
  return array;
}

Array Array::require(nb::handle tensor) {
  if (std::optional<Array> array = of(tensor))
    return *array;
  throw Failure{WAIOPS_USAGE, "the runtime cannot read this tensor where it lies"};
}

NewArray::NewArray(waiops_shape shape, waiops_type type)
    : shape(shape), type(type),
      bytes(shape.channels * shape.height * shape.width * infoOf(type).bytes()),
      data(std::malloc(bytes), std::free) {
  if (!data)
    throw Failure{WAIOPS_DEVICE_LIMIT, "the host is out of memory"};
}

waiops_buffer NewArray::buffer() const { return {sizeof(waiops_buffer), type, data.get(), bytes}; }

nb::object NewArray::release(int rank) {
  nb::capsule owner(data.get(), [](void *memory) noexcept { std::free(memory); });
  npy_intp sizes[kMostRank] = {1, shape.channels, shape.height, shape.width};
  return viewOf(std::move(owner), data.release(), infoOf(type), rank, std::end(sizes) - rank,
                nullptr, true);
}

} // namespace waiops::python
