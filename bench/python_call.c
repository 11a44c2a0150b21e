/* The C side of python_call.py: the median time of the calls that one Python call stands for.
 *
 *   python_call BUNDLE cpu|vulkan SIDE COUNT    for one input and one output, both of bytes */
#define _POSIX_C_SOURCE 199309L
#include <waiops.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void check(waiops_status status) {
  if (status != WAIOPS_OK) {
    fprintf(stderr, "%s\n", waiops_error_message());
    exit(1);
  }
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static waiops_buffer bytesFor(waiops_shape shape) {
  waiops_buffer buffer = WAIOPS_INIT(waiops_buffer);
  buffer.type = WAIOPS_UINT8;
  buffer.size_bytes = shape.channels * shape.height * shape.width;
  buffer.data = malloc(buffer.size_bytes);
  if (buffer.data) /* If not, binding it fails. */
    memset(buffer.data, 1, buffer.size_bytes);
  return buffer;
}

int main(int argc, char **argv) {
  if (argc != 5)
    return 2;
  long side = strtol(argv[3], NULL, 10), count = strtol(argv[4], NULL, 10);
  waiops_device_options options = WAIOPS_INIT(waiops_device_options);
  options.threads = 1;
  waiops_device *device;
  if (strcmp(argv[2], "cpu") == 0) {
    check(waiops_device_open_cpu(&options, &device));
  } else {
    waiops_context *context;
    check(waiops_context_create(NULL, &context));
    check(waiops_device_open(context, 0, &options, &device));
  }
  waiops_bundle *bundle;
  waiops_model *model;
  waiops_session *session;
  check(waiops_bundle_open_file(argv[1], &bundle));
  check(waiops_model_load(device, bundle, NULL, &model));
  check(waiops_session_create(model, NULL, &session));

  waiops_value_info info = WAIOPS_INIT(waiops_value_info);
  check(waiops_bundle_value_info(bundle, WAIOPS_ROLE_INPUT, 0, &info));
  waiops_shape shape = {info.channels, side, side}, resultShape;
  check(waiops_session_reshape(session, &shape, 1, NULL, 0));
  check(waiops_session_output_shape(session, 0, &resultShape));
  waiops_buffer input = bytesFor(shape), output = bytesFor(resultShape);
  double *times = count > 0 ? calloc(count, sizeof *times) : NULL;
  if (!times)
    return 2;
  for (long call = 0; call < count; ++call) {
    double start = microseconds();
    check(waiops_session_reshape(session, &shape, 1, NULL, 0));
    check(waiops_session_bind_input(session, 0, &input));
    check(waiops_session_bind_output(session, 0, &output));
    check(waiops_session_submit(session));
    check(waiops_session_wait(session));
    times[call] = microseconds() - start;
  }
  qsort(times, count, sizeof *times, ascending);
  printf("%f\n", times[count / 2]);
  return 0;
}
