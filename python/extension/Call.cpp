#include "python/extension/Call.h"

#include <algorithm>

namespace waiops::python {
namespace {

template <class Visit>
void forEachValue(const Bundle &bundle, waiops_role role, size_t count, Visit visit) {
  for (size_t index = 0; index < count; ++index) {
    waiops_value_info info = WAIOPS_INIT(waiops_value_info);
    check(waiops_bundle_value_info(bundle.handle.get(), role, index, &info));
    visit(info);
  }
}

bool isTupleOrList(nb::handle object) {
  return PyTuple_CheckExact(object.ptr()) || PyList_CheckExact(object.ptr());
}

/// No object if it is absent, or there is no dict.
nb::object lookUp(nb::handle dict, const nb::str &name) {
  return nb::borrow(dict.is_valid() ? PyDict_GetItem(dict.ptr(), name.ptr()) : nullptr);
}

std::string toText(waiops_shape shape) {
  return "(" + std::to_string(shape.channels) + ", " + std::to_string(shape.height) + ", " +
         std::to_string(shape.width) + ")";
}

void requireShape(waiops_shape given, size_t index, waiops_shape wanted) {
  if (given.channels != wanted.channels || given.height != wanted.height ||
      given.width != wanted.width)
    throw Failure{WAIOPS_USAGE, "out has the shape " + toText(given) + ", and output " +
                                    std::to_string(index) + " has " + toText(wanted)};
}

} // namespace

Signature::Signature(const Bundle &bundle, nb::object tensorType, nb::object device)
    : tensorType(std::move(tensorType)), device(std::move(device)),
      handle(nb::cast<const Device &>(this->device.attr("handle"))) {
  auto names = [](std::vector<nb::str> &list) {
    return [&](const waiops_value_info &info) { list.push_back(toStr(info.name)); };
  };
  auto types = [](std::vector<waiops_type> &list) {
    return [&](const waiops_value_info &info) { list.push_back(narrowestType(info.lo, info.hi)); };
  };
  forEachValue(bundle, WAIOPS_ROLE_INPUT, bundle.info.input_count, names(inputs));
  forEachValue(bundle, WAIOPS_ROLE_SCALAR, bundle.info.scalar_count, names(scalars));
  forEachValue(bundle, WAIOPS_ROLE_OUTPUT, bundle.info.output_count, types(outputs));
  forEachValue(bundle, WAIOPS_ROLE_STATE, bundle.info.state_count, types(states));
}

nb::object Signature::newTensor() const {
  nb::object tensor = nb::inst_alloc(tensorType);
  new (nb::inst_ptr<Tensor>(tensor)) Tensor(handle);
  nb::inst_mark_ready(tensor);
  nb::setattr(tensor, deviceField, device);
  return tensor;
}

bool Call::addInput(nb::handle input) {
  if (nb::isinstance<Tensor>(input)) {
    inputs.push_back({{nb::borrow(input)}, nb::cast<const Tensor *>(input)});
    return true;
  }
  std::optional<Array> array = Array::of(input);
  if (array) {
    rank = std::max(rank, array->rank);
    inputs.push_back({std::move(*array)});
  }
  return array.has_value();
}

bool Call::addScalar(nb::handle scalar) {
  scalars.push_back(PyLong_AsLongLong(scalar.ptr()));
  bool isInteger = !PyErr_Occurred();
  PyErr_Clear();
  return isInteger;
}

bool Call::addOutput(nb::handle out) {
  std::optional<Array> array = Array::of(out);
  if (!array || !array->isWritable || array->rank < rank)
    return false;
  rank = array->rank;
  outputs.push_back({std::move(*array)});
  return outputs.front().array.rank == rank;
}

bool Call::addByName(const nb::dict &named, nb::handle scalarsByName) {
  size_t unused = named.size() + (scalarsByName.is_valid() ? nb::len(scalarsByName) : 0);
  if (unused == 0)
    return true;
  for (; inputs.size() < signature.inputs.size(); --unused)
    if (nb::object input = lookUp(named, signature.inputs[inputs.size()]);
        !input.is_valid() || !addInput(input))
      return false;
  for (; scalars.size() < signature.scalars.size(); --unused) {
    const nb::str &name = signature.scalars[scalars.size()];
    nb::object scalar = lookUp(scalarsByName, name);
    scalar = scalar.is_valid() ? scalar : lookUp(named, name);
    if (!scalar.is_valid() || !addScalar(scalar))
      return false;
  }
  return unused == 0;
}

bool Call::addOutputs(nb::handle out, bool resident) {
  if (out.is_none()) {
    while (resident && outputs.size() < signature.outputs.size()) {
      nb::object tensor = signature.newTensor();
      outputs.push_back({{tensor}, nb::cast<const Tensor *>(tensor)});
    }
    return true;
  }
  if (resident)
    return false;
  if (!isTupleOrList(out))
    return signature.outputs.size() == 1 && addOutput(out);
  for (nb::handle each : nb::tuple(out))
    if (!addOutput(each))
      return false;
  return outputs.size() == signature.outputs.size();
}

std::optional<Call> Call::of(const Signature &signature, const Arguments &arguments) {
  Call call(signature);
  for (nb::handle input : arguments.inputs)
    if (!call.addInput(input))
      return std::nullopt;
  nb::handle scalarsByName;
  if (PyDict_CheckExact(arguments.scalars.ptr())) {
    scalarsByName = arguments.scalars;
  } else if (isTupleOrList(arguments.scalars)) {
    for (nb::handle scalar : nb::tuple(arguments.scalars))
      if (!call.addScalar(scalar))
        return std::nullopt;
  } else if (!arguments.scalars.is_none()) {
    return std::nullopt;
  }
  // The runtime refuses a wrong count of inputs or scalars.
  if (!call.addByName(arguments.named, scalarsByName) || !PyBool_Check(arguments.resident.ptr()) ||
      !call.addOutputs(arguments.out, arguments.resident.is(Py_True)))
    return std::nullopt;
  return call;
}

void Call::bindOutput(waiops_session *session, size_t index) {
  if (!outputs.empty() && outputs[index].tensor)
    return check(waiops_session_bind_output_tensor(session, index, outputs[index].tensor->get()));
  waiops_shape shape;
  check(waiops_session_output_shape(session, index, &shape));
  if (!outputs.empty())
    requireShape(outputs[index].array.shape, index, shape);
  waiops_buffer buffer = outputs.empty()
                             ? made.emplace_back(shape, signature.outputs[index]).buffer()
                             : outputs[index].array.buffer;
  check(waiops_session_bind_output(session, index, &buffer));
}

void Call::run(waiops_session *session) {
  std::vector<waiops_shape> shapes;
  for (const Operand &input : inputs)
    shapes.push_back(input.tensor ? input.tensor->describe().shape : input.array.shape);
  check(waiops_session_reshape(session, shapes.data(), shapes.size(), scalars.data(),
                               scalars.size()));
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Operand &input = inputs[index];
    check(input.tensor ? waiops_session_bind_input_tensor(session, index, input.tensor->get())
                       : waiops_session_bind_input(session, index, &input.array.buffer));
  }
  for (size_t index = 0; index < signature.outputs.size(); ++index)
    bindOutput(session, index);
  check(waiops_session_submit(session));
  check(waiops_session_wait(session));
}

nb::tuple Call::results() {
  auto all = nb::steal<nb::tuple>(PyTuple_New(std::ssize(signature.outputs)));
  if (!all.is_valid())
    throw nb::python_error();
  for (size_t index = 0; index < signature.outputs.size(); ++index) {
    nb::object result = outputs.empty() ? made[index].release(rank) : outputs[index].array.numpy;
    PyTuple_SET_ITEM(all.ptr(), index, result.release().ptr());
  }
  return all;
}

} // namespace waiops::python
