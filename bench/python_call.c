/* The C side of python_call.py, which loads it as a library: the calls that one Python call stands
 * for, timed here, on a graph with one input and one output of bytes. */
#define _POSIX_C_SOURCE 200112L
#include <waiops.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void check(waiops_status status) {
  if (status != WAIOPS_OK) {
    fprintf(stderr, "%s\n", waiops_error_message());
    exit(1);
  }
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

waiops_session *openSession(const char *path, int onCpu) {
  waiops_device_options options = WAIOPS_INIT(waiops_device_options);
  options.threads = 1;
  waiops_context *context = NULL;
  waiops_device *device;
  if (onCpu) {
    check(waiops_device_open_cpu(&options, &device));
  } else {
    check(waiops_context_create(NULL, &context));
    check(waiops_device_open(context, 0, &options, &device));
  }
  waiops_bundle *bundle;
  waiops_model *model;
  waiops_session *session;
  check(waiops_bundle_open_file(path, &bundle));
  check(waiops_model_load(device, bundle, NULL, &model));
  check(waiops_session_create(model, NULL, &session));
  waiops_model_release(model);
  waiops_bundle_release(bundle);
  waiops_device_release(device);
  waiops_context_release(context);
  return session;
}

/* Both tensors are (3, side, side). */
double timeDecode(waiops_session *session, int side, void *from, void *to) {
  waiops_shape shape = {3, side, side};
  waiops_buffer input = WAIOPS_INIT(waiops_buffer);
  input.type = WAIOPS_UINT8;
  input.size_bytes = (size_t)3 * side * side;
  waiops_buffer output = input;
  input.data = from;
  output.data = to;

  double start = microseconds();
  check(waiops_session_reshape(session, &shape, 1, NULL, 0));
  check(waiops_session_bind_input(session, 0, &input));
  check(waiops_session_bind_output(session, 0, &output));
  check(waiops_session_submit(session));
  check(waiops_session_wait(session));
  return microseconds() - start;
}
