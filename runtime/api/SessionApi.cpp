// The C API's sessions, their state, and their profiles.
#include "runtime/api/Boundary.h"
#include "runtime/core/Text.h"

using namespace waiops;
using namespace waiops::api;
using std::chrono::milliseconds;

namespace {

Status giveShape(const Result<Shape> &shape, waiops_shape *to) {
  if (!shape)
    return shape.failure();
  *to = {shape->channels, shape->height, shape->width};
  return ok();
}

/// Calls `use` with the caller's buffer.
template <class Use>
waiops_status withBuffer(waiops_session *session, const waiops_buffer *buffer, Use use) {
  return guard({session, buffer}, [&]() -> Status {
    WAIOPS_ASSIGN(HostBuffer host, bufferFrom(buffer));
    return use(*session->session, host);
  });
}

} // namespace

waiops_status waiops_session_create(waiops_model *model, const waiops_session_options *options,
                                    waiops_session **session) {
  return makeHandle(session, {model}, [&]() -> Result<waiops_session> {
    WAIOPS_ASSIGN(auto given, readStruct(options));
    SessionOptions own{
        .executor = {.poison = given.poison != 0, .callerWorkspace = given.caller_workspace != 0},
        .progress = {given.progress, given.progress_data},
        .durableState = given.durable_state != 0};
    if (given.memory_cap != 0)
      own.memoryCap = given.memory_cap;
    if (given.timeout_ms != 0)
      own.executor.timeout = milliseconds(given.timeout_ms);
    WAIOPS_ASSIGN(auto created, Session::create(model->model, own));
    return waiops_session{std::move(created)};
  });
}

void waiops_session_release(waiops_session *session) { delete session; }

waiops_status waiops_session_reshape(waiops_session *session, const waiops_shape *inputs,
                                     size_t input_count, const int64_t *scalars,
                                     size_t scalar_count) {
  return guard({session}, [&]() -> Status {
    if ((!inputs && input_count != 0) || (!scalars && scalar_count != 0))
      return Failure{Code::Usage, "a list that is not empty is NULL"};
    std::vector<Shape> &shapes = session->shapes;
    shapes.resize(input_count);
    std::transform(inputs, inputs + input_count, shapes.begin(), shapeFrom);
    return session->session->reshape(shapes, {scalars, scalar_count});
  });
}

waiops_status waiops_session_output_shape(const waiops_session *session, size_t index,
                                          waiops_shape *shape) {
  return guard({session, shape},
               [&] { return giveShape(session->session->outputShape(index), shape); });
}

waiops_status waiops_session_memory(const waiops_session *session, waiops_memory_info *info) {
  return guard({session, info}, [&]() -> Status {
    WAIOPS_ASSIGN(MemoryNeeds needs, session->session->memory());
    return writeStruct(info, {.peak_bytes = needs.peakBytes,
                              .device_bytes = needs.deviceBytes,
                              .workspace_bytes = needs.workspaceBytes,
                              .bands = needs.bands});
  });
}

waiops_status waiops_session_bind_input(waiops_session *session, size_t index,
                                        const waiops_buffer *buffer) {
  return withBuffer(session, buffer, [&](Session &own, const HostBuffer &host) {
    return own.bindInput(index, host);
  });
}

waiops_status waiops_session_bind_output(waiops_session *session, size_t index,
                                         const waiops_buffer *buffer) {
  return withBuffer(session, buffer, [&](Session &own, const HostBuffer &host) {
    return own.bindOutput(index, host);
  });
}

waiops_status waiops_session_bind_workspace(waiops_session *session, void *data,
                                            size_t size_bytes) {
  return guard({session}, [&] { return session->session->bindWorkspace(data, size_bytes); });
}

waiops_status waiops_session_submit(waiops_session *session) {
  return guard({session}, [&] { return session->session->submit(); });
}

waiops_status waiops_session_wait(waiops_session *session) {
  return guard({session}, [&] { return session->session->wait(); });
}

waiops_status waiops_session_reset_state(waiops_session *session) {
  return guard({session}, [&] { return session->session->resetState(); });
}

waiops_status waiops_session_state_shape(const waiops_session *session, size_t index,
                                         waiops_shape *shape) {
  return guard({session, shape},
               [&] { return giveShape(session->session->stateShape(index), shape); });
}

waiops_status waiops_session_read_state(waiops_session *session, size_t index,
                                        const waiops_buffer *buffer) {
  return withBuffer(session, buffer, [&](Session &own, const HostBuffer &host) {
    return own.readState(index, host);
  });
}

waiops_status waiops_session_write_state(waiops_session *session, size_t index,
                                         const waiops_shape *shape, const waiops_buffer *buffer) {
  return withBuffer(session, shape ? buffer : nullptr, [&](Session &own, const HostBuffer &host) {
    return own.writeState(index, shapeFrom(*shape), host);
  });
}

waiops_status waiops_session_save_state(const waiops_session *session, void *bytes, size_t capacity,
                                        size_t *size) {
  return guard({session, size}, [&]() -> Status {
    WAIOPS_ASSIGN(*size, session->session->savedStateBytes());
    if (!bytes)
      return ok();
    if (capacity < *size)
      return Failure{Code::Usage, joinText("the state takes ", *size,
                                           " bytes, and there is room for ", capacity)};
    WAIOPS_ASSIGN(std::vector<uint8_t> saved, session->session->saveState());
    std::memcpy(bytes, saved.data(), saved.size());
    return ok();
  });
}

waiops_status waiops_session_restore_state(waiops_session *session, const void *bytes,
                                           size_t size) {
  return guard({session, bytes}, [&] {
    return session->session->restoreState({static_cast<const uint8_t *>(bytes), size});
  });
}

waiops_status waiops_session_profile(waiops_session *session, const waiops_profile_options *options,
                                     waiops_profile **profile) {
  return makeHandle(profile, {session}, [&]() -> Result<waiops_profile> {
    WAIOPS_ASSIGN(auto given, readStruct(options));
    ProfileOptions own;
    if (given.warm_up_ms != 0)
      own.warmUp = milliseconds(given.warm_up_ms);
    if (given.measure_ms != 0)
      own.measure = milliseconds(given.measure_ms);
    WAIOPS_ASSIGN(Timings measured, session->session->profile(own));
    return waiops_profile{std::move(measured)};
  });
}

void waiops_profile_release(waiops_profile *profile) { delete profile; }

waiops_status waiops_profile_describe(const waiops_profile *profile, waiops_profile_info *info) {
  return guard({profile, info}, [&] {
    const Timings &measured = profile->profile;
    return writeStruct(info, {.median_us = measured.medianMicroseconds,
                              .p95_us = measured.p95Microseconds,
                              .submissions = measured.submissions,
                              .decodes_per_submission = measured.decodesPerSubmission,
                              .kernel_count = measured.kernels.size()});
  });
}

waiops_status waiops_profile_kernel_info(const waiops_profile *profile, size_t index,
                                         waiops_kernel_info *info) {
  return guard({profile, info}, [&]() -> Status {
    WAIOPS_TRY(checkIndex(index, profile->profile.kernels.size(), "kernel"));
    const KernelProfile &kernel = profile->profile.kernels[index];
    return writeStruct(info, {.name = kernel.name.c_str(),
                              .median_us = kernel.medianMicroseconds,
                              .workgroups = kernel.dispatch.workgroups,
                              .multiply_adds = kernel.dispatch.multiplyAdds,
                              .bytes_moved = kernel.dispatch.bytesMoved,
                              .registers = kernel.statistics.registers,
                              .spill_bytes = kernel.statistics.spillBytes,
                              .shared_bytes = kernel.statistics.sharedBytes,
                              .code_bytes = kernel.statistics.codeBytes});
  });
}
