/* The C side of python_call.py, which loads it as a library: the calls that one Python call stands
 * for, timed here, on a graph with one input and one output of bytes, and perhaps a scalar. */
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

typedef struct Peer {
  waiops_session *session;
  waiops_tensor *tensor;
} Peer;

Peer *openPeer(const char *path, int onCpu) {
  Peer *peer = malloc(sizeof *peer);
  if (!peer)
    exit(1);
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
  check(waiops_bundle_open_file(path, &bundle));
  check(waiops_model_load(device, bundle, NULL, &model));
  check(waiops_session_create(model, NULL, &peer->session));
  check(waiops_tensor_create(device, &peer->tensor));
  waiops_model_release(model);
  waiops_bundle_release(bundle);
  waiops_device_release(device);
  waiops_context_release(context);
  return peer;
}

/* Both tensors are (3, side, side), and a scalar is `side`. NULL stands for the peer's tensor. */
double timeDecode(Peer *peer, int64_t side, size_t scalars, void *from, void *to) {
  waiops_session *session = peer->session;
  waiops_shape shape = {3, side, side};
  waiops_buffer input = WAIOPS_INIT(waiops_buffer);
  input.type = WAIOPS_UINT8;
  input.size_bytes = (size_t)3 * side * side;
  waiops_buffer output = input;
  input.data = from;
  output.data = to;

  double start = microseconds();
  check(waiops_session_reshape(session, &shape, 1, &side, scalars));
  check(from ? waiops_session_bind_input(session, 0, &input)
             : waiops_session_bind_input_tensor(session, 0, peer->tensor));
  check(to ? waiops_session_bind_output(session, 0, &output)
           : waiops_session_bind_output_tensor(session, 0, peer->tensor));
  check(waiops_session_submit(session));
  check(waiops_session_wait(session));
  return microseconds() - start;
}
