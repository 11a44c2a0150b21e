#include "runtime/include/waiops.h"

const char *waiops_version(void) { return ""; }
const char *waiops_status_name(waiops_status status) { return ""; }
const char *waiops_error_message(void) { return "this build has no Vulkan runtime"; }
const char *waiops_error_site(void) { return ""; }
waiops_status waiops_context_create(const waiops_context_options *options,
                                    waiops_context **context) {
  return WAIOPS_NO_DEVICE;
}
void waiops_context_release(waiops_context *context) {}
size_t waiops_context_device_count(const waiops_context *context) { return 0; }
waiops_status waiops_context_device_info(const waiops_context *context, size_t index,
                                         waiops_device_info *info) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_device_open(waiops_context *context, size_t index,
                                 const waiops_device_options *options, waiops_device **device) {
  return WAIOPS_NO_DEVICE;
}
void waiops_device_release(waiops_device *device) {}
const char *waiops_device_target(const waiops_device *device) { return ""; }
waiops_status waiops_device_supports(const waiops_device *device, const char *target) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_bundle_open(const void *bytes, size_t size, waiops_bundle **bundle) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_bundle_open_file(const char *path, waiops_bundle **bundle) {
  return WAIOPS_NO_DEVICE;
}
void waiops_bundle_release(waiops_bundle *bundle) {}
waiops_status waiops_bundle_describe(const waiops_bundle *bundle, waiops_bundle_info *info) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_bundle_value_info(const waiops_bundle *bundle, waiops_role role, size_t index,
                                       waiops_value_info *info) {
  return WAIOPS_NO_DEVICE;
}
const char *waiops_bundle_variant_name(const waiops_bundle *bundle, size_t index) { return ""; }
waiops_status waiops_model_load(waiops_device *device, const waiops_bundle *bundle,
                                const waiops_model_options *options, waiops_model **model) {
  return WAIOPS_NO_DEVICE;
}
void waiops_model_release(waiops_model *model) {}
waiops_status waiops_model_describe(const waiops_model *model, waiops_model_info *info) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_create(waiops_model *model, const waiops_session_options *options,
                                    waiops_session **session) {
  return WAIOPS_NO_DEVICE;
}
void waiops_session_release(waiops_session *session) {}
waiops_status waiops_session_reshape(waiops_session *session, const waiops_shape *inputs,
                                     size_t input_count, const int64_t *scalars,
                                     size_t scalar_count) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_output_shape(const waiops_session *session, size_t index,
                                          waiops_shape *shape) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_memory(const waiops_session *session, waiops_memory_info *info) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_bind_input(waiops_session *session, size_t index,
                                        const waiops_buffer *buffer) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_bind_output(waiops_session *session, size_t index,
                                         const waiops_buffer *buffer) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_submit(waiops_session *session) { return WAIOPS_NO_DEVICE; }
waiops_status waiops_session_wait(waiops_session *session) { return WAIOPS_NO_DEVICE; }
waiops_status waiops_session_reset_state(waiops_session *session) { return WAIOPS_NO_DEVICE; }
waiops_status waiops_session_state_shape(const waiops_session *session, size_t index,
                                         waiops_shape *shape) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_read_state(waiops_session *session, size_t index,
                                        const waiops_buffer *buffer) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_write_state(waiops_session *session, size_t index,
                                         const waiops_shape *shape, const waiops_buffer *buffer) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_session_profile(waiops_session *session, const waiops_profile_options *options,
                                     waiops_profile **profile) {
  return WAIOPS_NO_DEVICE;
}
void waiops_profile_release(waiops_profile *profile) {}
waiops_status waiops_profile_describe(const waiops_profile *profile, waiops_profile_info *info) {
  return WAIOPS_NO_DEVICE;
}
waiops_status waiops_profile_kernel_info(const waiops_profile *profile, size_t index,
                                         waiops_kernel_info *info) {
  return WAIOPS_NO_DEVICE;
}
