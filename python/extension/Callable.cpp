// A plain type and not one of nanobind's, whose metaclass cannot be mixed with ABCMeta.
#include "python/extension/Callable.h"

#include "python/extension/Session.h"

#include <structmember.h>

#include <array>

namespace waiops::python {
namespace {

constexpr const char *kDecodeHelp =
    R"(decode($self, /, *inputs, scalars=None, real=False, resident=False, out=None, **named)
--

Runs the graph with the GIL released, and gives its outputs in order. Calling the object itself
does the same, but a graph's only output then comes back alone.

Inputs and scalars go in order or by name. Real inputs are quantised, and with `real`, outputs
that have a scale come back as float32. `out` takes a tensor to fill for each output, of any
layout and any integer type that holds the bound. With `resident`, the outputs are Tensors, which
stay on the device.)";

struct Callable {
  PyObject base;
  PyObject *native;
};

enum Keyword { Scalars, Real, Resident, Out };
std::array<PyObject *, 4> keywords;
PyObject *noNames = nullptr;

/// A tuple of outputs, or None.
nb::object callNatively(const nb::object &native, PyObject *inputs, PyObject *given) {
  std::array<nb::handle, keywords.size()> values = {Py_None, Py_False, Py_False, Py_None};
  auto named = nb::borrow<nb::dict>(given ? given : noNames);
  for (size_t index = 0; given && index < keywords.size(); ++index)
    if (PyObject *value = PyDict_GetItem(given, keywords[index])) {
      values[index] = value;
      // The dict may be the caller's own.
      if (named.is(given))
        named = nb::steal<nb::dict>(PyDict_Copy(given));
      if (!named.is_valid() || PyDict_DelItem(named.ptr(), keywords[index]) != 0)
        throw nb::python_error();
    }
  if (!native.is_valid() || native.is_none() || !values[Real].is(Py_False))
    return nb::none();
  Arguments arguments{nb::borrow<nb::tuple>(inputs), values[Scalars], values[Resident], values[Out],
                      std::move(named)};
  try {
    if (nb::isinstance<SessionPool>(native))
      return nb::inst_ptr<SessionPool>(native)->call(arguments);
    return nb::cast<Session &>(native).call(arguments);
  } catch (const Failure &failure) {
    // The slow path earns the same refusal, and adds its likely cause.
    if (failure.status == WAIOPS_MODEL_MISMATCH && failure.site.starts_with("input:"))
      return nb::none();
    throw;
  }
}

template <bool Unwraps> PyObject *call(PyObject *self, PyObject *inputs, PyObject *given) noexcept {
  try {
    nb::object outputs =
        callNatively(nb::borrow(reinterpret_cast<Callable *>(self)->native), inputs, given);
    if (outputs.is_none())
      outputs =
          nb::steal(PyObject_Call(nb::getattr(self, "_decode_converting").ptr(), inputs, given));
    if (!outputs.is_valid())
      return nullptr;
    PyObject *all = outputs.ptr();
    return Py_NewRef(Unwraps && PyTuple_GET_SIZE(all) == 1 ? PyTuple_GET_ITEM(all, 0) : all);
  } catch (const Failure &failure) {
    setError(failure);
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

void destroy(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  Py_CLEAR(reinterpret_cast<Callable *>(self)->native);
  type->tp_free(self);
  Py_DECREF(type);
}

} // namespace

nb::object makeCallableType() {
  keywords = {PyUnicode_InternFromString("scalars"), PyUnicode_InternFromString("real"),
              PyUnicode_InternFromString("resident"), PyUnicode_InternFromString("out")};
  noNames = nb::dict().release().ptr();
  static PyMemberDef members[] = {{"_native", T_OBJECT, offsetof(Callable, native)}, {}};
  static PyMethodDef methods[] = {
      {"decode", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call<false>)),
       METH_VARARGS | METH_KEYWORDS, kDecodeHelp},
      {}};
  PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void *>(call<true>)},
                         {Py_tp_dealloc, reinterpret_cast<void *>(destroy)},
                         {Py_tp_members, members},
                         {Py_tp_methods, methods},
                         {}};
  PyType_Spec spec{"waiops._runtime.Callable", sizeof(Callable), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  nb::object type = nb::steal(PyType_FromSpec(&spec));
  if (!type.is_valid())
    throw nb::python_error();
  return type;
}

} // namespace waiops::python
