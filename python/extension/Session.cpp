#include "python/extension/Session.h"

namespace waiops::python {
namespace {

std::vector<waiops_type> typesOf(const Bundle &bundle, waiops_role role, size_t count) {
  std::vector<waiops_type> types;
  for (size_t index = 0; index < count; ++index) {
    waiops_value_info info = WAIOPS_INIT(waiops_value_info);
    check(waiops_bundle_value_info(bundle.handle.get(), role, index, &info));
    types.push_back(narrowestType(info.lo, info.hi));
  }
  return types;
}

waiops_status createSession(waiops_model *model, uint64_t memoryCap, waiops_session **session) {
  waiops_session_options options = WAIOPS_INIT(waiops_session_options);
  options.memory_cap = memoryCap;
  return waiops_session_create(model, &options, session);
}

std::string toText(waiops_shape shape) {
  return "(" + std::to_string(shape.channels) + ", " + std::to_string(shape.height) + ", " +
         std::to_string(shape.width) + ")";
}

void requireShape(const Readable &out, size_t index, waiops_shape wanted) {
  waiops_shape given = shapeOf(out);
  if (given.channels != wanted.channels || given.height != wanted.height ||
      given.width != wanted.width)
    throw Failure{WAIOPS_USAGE, "out has the shape " + toText(given) + ", and output " +
                                    std::to_string(index) + " has " + toText(wanted)};
}

/// One of a decode's inputs or outputs. The caller's list keeps a Tensor alive.
struct Operand {
  Readable array;
  const Tensor *tensor = nullptr;
};

/// `Array` says whether the arrays are to be written.
template <class Array> std::vector<Operand> operandsOf(nb::handle list) {
  std::vector<Operand> operands;
  for (nb::handle item : list) {
    if (nb::isinstance<Tensor>(item))
      operands.push_back({.tensor = nb::cast<const Tensor *>(item)});
    else
      operands.push_back({Readable(nb::cast<Array>(item, /*convert=*/false))});
  }
  return operands;
}

waiops_status bindInput(waiops_session *session, size_t index, const Operand &input) {
  if (input.tensor)
    return waiops_session_bind_input_tensor(session, index, input.tensor->get());
  waiops_buffer buffer = bufferOf(input.array);
  return waiops_session_bind_input(session, index, &buffer);
}

waiops_status bindOutput(waiops_session *session, size_t index, const Operand &output,
                         waiops_shape shape) {
  if (output.tensor)
    return waiops_session_bind_output_tensor(session, index, output.tensor->get());
  requireShape(output.array, index, shape);
  waiops_buffer buffer = bufferOf(output.array);
  return waiops_session_bind_output(session, index, &buffer);
}

} // namespace

Session::Session(const Model &model, const Bundle &bundle, uint64_t memoryCap)
    : handle(createSession, model.get(), memoryCap),
      outputTypes(typesOf(bundle, WAIOPS_ROLE_OUTPUT, bundle.info.output_count)),
      stateTypes(typesOf(bundle, WAIOPS_ROLE_STATE, bundle.info.state_count)) {}

template <class Work> void Session::withoutGil(Work work) {
  waiops_session *session = handle.get();
  nb::gil_scoped_release released;
  std::lock_guard lock(turn);
  work(session);
}

nb::tuple Session::decode(const nb::list &inputs, const std::vector<int64_t> &scalars,
                          nb::handle out) {
  std::vector<Operand> operands = operandsOf<Readable>(inputs), given;
  if (!out.is_none())
    given = operandsOf<Writable>(out);
  std::vector<NewArray> made;
  withoutGil([&](waiops_session *session) {
    std::vector<waiops_shape> shapes;
    for (const Operand &input : operands)
      shapes.push_back(input.tensor ? input.tensor->describe().shape : shapeOf(input.array));
    check(waiops_session_reshape(session, shapes.data(), shapes.size(), scalars.data(),
                                 scalars.size()));
    for (size_t index = 0; index < operands.size(); ++index)
      check(bindInput(session, index, operands[index]));
    for (size_t index = 0; index < outputTypes.size(); ++index) {
      waiops_shape shape;
      check(waiops_session_output_shape(session, index, &shape));
      if (given.empty()) {
        waiops_buffer buffer = made.emplace_back(shape, outputTypes[index]).buffer();
        check(waiops_session_bind_output(session, index, &buffer));
      } else {
        check(bindOutput(session, index, given.at(index), shape));
      }
    }
    check(waiops_session_submit(session));
    check(waiops_session_wait(session));
  });
  if (!given.empty())
    return nb::tuple(out);
  nb::list results;
  for (NewArray &array : made)
    results.append(array.release());
  return nb::tuple(results);
}

void Session::resetState() {
  withoutGil([](waiops_session *session) { check(waiops_session_reset_state(session)); });
}

std::optional<NumpyArray> Session::readState(size_t index) {
  std::optional<NewArray> array;
  withoutGil([&](waiops_session *session) {
    waiops_shape shape;
    check(waiops_session_state_shape(session, index, &shape));
    if (shape.channels == 0)
      return;
    waiops_buffer buffer = array.emplace(shape, stateTypes[index]).buffer();
    check(waiops_session_read_state(session, index, &buffer));
  });
  return array ? std::optional(array->release()) : std::nullopt;
}

void Session::writeState(size_t index, const Readable &array) {
  withoutGil([&](waiops_session *session) {
    waiops_shape shape = shapeOf(array);
    waiops_buffer buffer = bufferOf(array);
    check(waiops_session_write_state(session, index, &shape, &buffer));
  });
}

bool Session::getState(size_t index, Tensor &tensor) {
  waiops_shape shape;
  withoutGil([&](waiops_session *session) {
    check(waiops_session_state_shape(session, index, &shape));
    if (shape.channels != 0)
      check(waiops_session_get_state(session, index, tensor.get()));
  });
  return shape.channels != 0;
}

void Session::setState(size_t index, const Tensor &tensor) {
  withoutGil([&](waiops_session *session) {
    check(waiops_session_set_state(session, index, tensor.get()));
  });
}

nb::bytes Session::saveState() {
  std::vector<char> saved;
  withoutGil([&](waiops_session *session) {
    size_t size = 0;
    check(waiops_session_save_state(session, nullptr, 0, &size));
    saved.resize(size);
    check(waiops_session_save_state(session, saved.data(), size, &size));
  });
  return nb::bytes(saved.data(), saved.size());
}

void Session::restoreState(const nb::bytes &saved) {
  const void *bytes = saved.data();
  size_t size = saved.size();
  withoutGil(
      [&](waiops_session *session) { check(waiops_session_restore_state(session, bytes, size)); });
}

} // namespace waiops::python
