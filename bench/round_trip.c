/* round-trip BUNDLE HEIGHT WIDTH [cpu]: the time of a decode, as its caller sees it.
 *
 * Each sample is reshape, bind, submit and wait, from host memory to host memory with the range
 * check, and then from tensor to tensor. round_trip_peer.py times the same work in PyTorch.
 * If the output has the input's shape and range, two models of the bundle then feed each other.
 * If the graph has state, tensor to tensor is timed again with `durable_state`. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <waiops.h>

enum { kWarmUp = 2000, kSamples = 10000, kMostMicroseconds = 1000000 };

static void check(waiops_status status) {
  if (status != WAIOPS_OK)
    errx(1, "%s", waiops_error_message());
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e6 * now.tv_sec + 1e-3 * now.tv_nsec;
}

static int compare(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static size_t elementsOf(waiops_shape shape) { return shape.channels * shape.height * shape.width; }

static waiops_buffer bufferFor(waiops_shape shape) {
  size_t bytes = elementsOf(shape) * sizeof(int32_t);
  waiops_buffer buffer = {sizeof buffer, WAIOPS_INT32, malloc(bytes), bytes};
  if (!buffer.data)
    errx(1, "out of memory");
  return buffer;
}

static waiops_device *openDevice(int cpu) {
  waiops_device *device;
  waiops_device_info info = WAIOPS_INIT(waiops_device_info);
  waiops_context *context = NULL;
  if (cpu) {
    check(waiops_device_open_cpu(NULL, &device));
    check(waiops_cpu_info(&info));
  } else {
    check(waiops_context_create(NULL, &context));
    check(waiops_device_open(context, 0, NULL, &device));
    check(waiops_context_device_info(context, 0, &info));
  }
  printf("%s %s\n", info.name, info.driver);
  waiops_context_release(context);
  return device;
}

/* With tensors, it binds those and not the buffers. */
static void decode(waiops_session *session, waiops_shape shape, const waiops_buffer buffers[2],
                   waiops_tensor *const tensors[2]) {
  check(waiops_session_reshape(session, &shape, 1, NULL, 0));
  check(tensors ? waiops_session_bind_input_tensor(session, 0, tensors[0])
                : waiops_session_bind_input(session, 0, &buffers[0]));
  check(tensors ? waiops_session_bind_output_tensor(session, 0, tensors[1])
                : waiops_session_bind_output(session, 0, &buffers[1]));
  check(waiops_session_submit(session));
  check(waiops_session_wait(session));
}

/* A sample is a decode by `first`, and then one by `second` unless that is NULL. */
static void measure(const char *name, waiops_session *first, waiops_session *second,
                    waiops_shape shape, const waiops_buffer buffers[2],
                    waiops_tensor *const tensors[2]) {
  static double times[kSamples];
  int count = 0;
  for (int warm = 0; warm < 2; ++warm) {
    double deadline = microseconds() + kMostMicroseconds;
    for (count = 0; count < (warm ? kSamples : kWarmUp) && microseconds() < deadline; ++count) {
      double start = microseconds();
      decode(first, shape, buffers, tensors);
      if (second)
        decode(second, shape, buffers, tensors);
      times[count] = microseconds() - start;
    }
  }
  qsort(times, count, sizeof *times, compare);
  printf("%-20s median %.1f us, p95 %.1f us\n", name, times[count / 2], times[count * 95 / 100]);
}

static waiops_session *openSession(waiops_device *device, const waiops_bundle *bundle,
                                   int durable) {
  waiops_model *model;
  waiops_session *session;
  waiops_session_options options = WAIOPS_INIT(waiops_session_options);
  options.durable_state = durable;
  check(waiops_model_load(device, bundle, NULL, &model));
  check(waiops_session_create(model, &options, &session));
  waiops_model_release(model);
  return session;
}

int main(int argc, char **argv) {
  if (argc != 4 && (argc != 5 || strcmp(argv[4], "cpu") != 0))
    errx(2, "usage: round-trip BUNDLE HEIGHT WIDTH [cpu]");
  waiops_device *device = openDevice(argc == 5);
  waiops_bundle *bundle;
  waiops_value_info input = WAIOPS_INIT(waiops_value_info), output = input;
  check(waiops_bundle_open_file(argv[1], &bundle));
  check(waiops_bundle_value_info(bundle, WAIOPS_ROLE_INPUT, 0, &input));
  check(waiops_bundle_value_info(bundle, WAIOPS_ROLE_OUTPUT, 0, &output));
  waiops_bundle_info info = WAIOPS_INIT(waiops_bundle_info);
  check(waiops_bundle_describe(bundle, &info));
  waiops_session *session = openSession(device, bundle, 0);

  waiops_shape in = {input.channels, strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10)}, out;
  check(waiops_session_reshape(session, &in, 1, NULL, 0));
  check(waiops_session_output_shape(session, 0, &out));
  waiops_buffer buffers[2] = {bufferFor(in), bufferFor(out)}, again = bufferFor(out);
  for (size_t at = 0; at < elementsOf(in); ++at)
    ((int32_t *)buffers[0].data)[at] = input.lo + (int64_t)(at * 37) % (input.hi - input.lo + 1);
  measure("host to host", session, NULL, in, buffers, NULL);

  waiops_tensor *tensors[2];
  check(waiops_tensor_create(device, &tensors[0]));
  check(waiops_tensor_create(device, &tensors[1]));
  check(waiops_tensor_write(tensors[0], &in, &buffers[0]));
  measure("tensor to tensor", session, NULL, in, buffers, tensors);
  check(waiops_tensor_read(tensors[1], &again));
  if (info.state_count == 0 && memcmp(again.data, buffers[1].data, again.size_bytes) != 0)
    errx(1, "the two ways give different outputs");
  if (memcmp(&in, &out, sizeof in) == 0 && input.lo <= output.lo && output.hi <= input.hi) {
    waiops_session *second = openSession(device, bundle, 0);
    waiops_tensor *handed[2] = {tensors[1], tensors[1]};
    measure("two models, chained", session, second, in, buffers, handed);
    waiops_session_release(second);
  }

  if (info.state_count != 0) {
    waiops_session *durable = openSession(device, bundle, 1);
    measure("with durable state", durable, NULL, in, buffers, tensors);
    waiops_session_release(durable);
  }

  waiops_tensor_release(tensors[0]);
  waiops_tensor_release(tensors[1]);
  waiops_session_release(session);
  waiops_bundle_release(bundle);
  waiops_device_release(device);
  return 0;
}
