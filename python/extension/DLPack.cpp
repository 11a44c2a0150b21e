#include "python/extension/DLPack.h"

#include <vector>

namespace waiops::python {
namespace {

constexpr uint32_t kMajorVersion = 1;
constexpr uint64_t kReadOnly = 1;

// The layouts of DLPack 1.3's DLManagedTensorVersioned, and of the start of its DLPackExchangeAPI.

struct Managed {
  uint32_t major, minor;
  void *context;
  void (*release)(Managed *);
  uint64_t flags;
  nb::dlpack::dltensor tensor;
};

struct Exchange {
  uint32_t major, minor;
  const Exchange *earlier;
  void (*allocate)();
  int (*lend)(void *object, Managed **lent);
};

/// A subclass may hold its elements otherwise, so it does not inherit the table.
const Exchange *exchangeOf(PyTypeObject *type) {
  static PyObject *const name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  constexpr const char *kCapsule = "dlpack_exchange_api";
  PyObject *capsule = type->tp_dict ? PyDict_GetItem(type->tp_dict, name) : nullptr;
  if (!PyCapsule_IsValid(capsule, kCapsule))
    return nullptr;
  const auto *exchange = static_cast<const Exchange *>(PyCapsule_GetPointer(capsule, kCapsule));
  while (exchange && exchange->major != kMajorVersion)
    exchange = exchange->earlier;
  return exchange;
}

} // namespace

std::optional<Loan> borrowNatively(nb::handle tensor) {
  const Exchange *exchange = exchangeOf(Py_TYPE(tensor.ptr()));
  if (!exchange)
    return std::nullopt;
  Managed *lent = nullptr;
  if (exchange->lend(tensor.ptr(), &lent) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  auto giveBack = [](void *kept) noexcept {
    if (auto *managed = static_cast<Managed *>(kept); managed->release)
      managed->release(managed);
  };
  return Loan{nb::capsule(lent, giveBack), &lent->tensor, (lent->flags & kReadOnly) != 0};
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
