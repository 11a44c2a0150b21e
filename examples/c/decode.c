/* decode MODEL.waib < in.ppm > out.ppm: runs a model from RGB to RGB on the CPU. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <waiops.h>
static waiops_buffer interleaved(waiops_shape shape) {
  size_t bytes = 3 * shape.height * shape.width;
  return (waiops_buffer){sizeof(waiops_buffer), WAIOPS_UINT8, calloc(bytes, 1), bytes, 1, 0, 3};
}
int main(int argc, char **argv) {
  waiops_device *device;
  waiops_bundle *bundle;
  waiops_model *model;
  waiops_session *run;
  waiops_shape in = {3, 0, 0}, out;
  if (argc != 2 || scanf("P6 %9ld %9ld 255", &in.width, &in.height) != 2 || getchar() != '\n')
    errx(2, "usage: decode MODEL.waib < in.ppm > out.ppm");
  if (waiops_device_open_cpu(NULL, &device) || waiops_bundle_open_file(argv[1], &bundle) ||
      waiops_model_load(device, bundle, NULL, &model) || waiops_session_create(model, NULL, &run) ||
      waiops_session_reshape(run, &in, 1, NULL, 0) || waiops_session_output_shape(run, 0, &out))
    errx(1, "%s", waiops_error_message());
  waiops_buffer from = interleaved(in), to = interleaved(out);
  if (!from.data || fread(from.data, from.size_bytes, 1, stdin) != 1)
    errx(2, "the picture is cut short, or too large");
  if (waiops_session_bind_input(run, 0, &from) || waiops_session_bind_output(run, 0, &to) ||
      waiops_session_submit(run) || waiops_session_wait(run))
    errx(1, "%s", waiops_error_message());
  printf("P6\n%ld %ld\n255\n", out.width, out.height);
  return fwrite(to.data, to.size_bytes, 1, stdout) != 1 || fflush(stdout) != 0;
}
