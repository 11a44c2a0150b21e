// The C API's tensors, and their use by sessions.
#include "runtime/api/Boundary.h"

using namespace waiops;
using namespace waiops::api;

waiops_status waiops_tensor_create(waiops_device *device, waiops_tensor **tensor) {
  return makeHandle(tensor, {device}, [&]() -> Result<waiops_tensor> {
    return waiops_tensor{std::make_shared<DeviceTensor>(device->backend)};
  });
}

waiops_status waiops_tensor_wrap_vulkan(waiops_device *device, const waiops_shape *shape,
                                        const waiops_vulkan_buffer *buffer,
                                        waiops_tensor **tensor) {
  return makeHandle(tensor, {device, shape, buffer}, [&]() -> Result<waiops_tensor> {
    WAIOPS_ASSIGN(auto given, readStruct(buffer));
    TensorValue value{.shape = shapeFrom(*shape)};
    WAIOPS_TRY(checkTensorShape(value.shape));
    WAIOPS_ASSIGN(value.type, typeFrom(given.type));
    value.bound = value.type.range();
    WAIOPS_ASSIGN(value.placement, placementOf(value.type, given.size_bytes, stridesFrom(given),
                                               value.shape, "tensor"));
    WAIOPS_ASSIGN(value.memory,
                  vulkan::wrapBuffer(*device->backend,
                                     {given.buffer, given.offset_bytes, given.size_bytes},
                                     value.type, *value.placement));
    return waiops_tensor{std::make_shared<DeviceTensor>(device->backend, std::move(value))};
  });
}

void waiops_tensor_release(waiops_tensor *tensor) { delete tensor; }

waiops_status waiops_tensor_describe(const waiops_tensor *tensor, waiops_tensor_info *info) {
  return guard({tensor, info}, [&] {
    TensorValue value = tensor->tensor->value();
    return writeStruct(info,
                       {.shape = {value.shape.channels, value.shape.height, value.shape.width},
                        .lo = value.bound.lo,
                        .hi = value.bound.hi});
  });
}

waiops_status waiops_tensor_write(waiops_tensor *tensor, const waiops_shape *shape,
                                  const waiops_buffer *buffer) {
  return guard({tensor, shape, buffer}, [&]() -> Status {
    WAIOPS_ASSIGN(HostBuffer host, bufferFrom(buffer));
    return tensor->tensor->write(shapeFrom(*shape), host);
  });
}

waiops_status waiops_tensor_read(const waiops_tensor *tensor, const waiops_buffer *buffer) {
  return guard({tensor, buffer}, [&]() -> Status {
    WAIOPS_ASSIGN(HostBuffer host, bufferFrom(buffer));
    return tensor->tensor->read(host);
  });
}

waiops_status waiops_session_bind_input_tensor(waiops_session *session, size_t index,
                                               const waiops_tensor *tensor) {
  return guard({session, tensor},
               [&] { return session->session->bindInput(index, tensor->tensor); });
}

waiops_status waiops_session_bind_output_tensor(waiops_session *session, size_t index,
                                                waiops_tensor *tensor) {
  return guard({session, tensor},
               [&] { return session->session->bindOutput(index, tensor->tensor); });
}

waiops_status waiops_session_get_state(const waiops_session *session, size_t index,
                                       waiops_tensor *tensor) {
  return guard({session, tensor},
               [&] { return session->session->getState(index, *tensor->tensor); });
}

waiops_status waiops_session_set_state(waiops_session *session, size_t index,
                                       const waiops_tensor *tensor) {
  return guard({session, tensor},
               [&] { return session->session->setState(index, *tensor->tensor); });
}
