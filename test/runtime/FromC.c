/* The header is C99, and the runtime links with nothing but itself. */
#include <waiops.h>

#include <stdio.h>
#include <string.h>

#define CHECK(condition)                                                                           \
  if (!(condition))                                                                                \
  return fprintf(stderr, "failed: %s (%s)\n", #condition, waiops_error_message()), 1

int main(void) {
  waiops_context_options options = WAIOPS_INIT(waiops_context_options);
  struct {
    waiops_context_options known;
    size_t added;
  } newer;
  waiops_context *context;
  waiops_bundle *bundle;
  waiops_device *device;
  waiops_model *model;

  CHECK(waiops_bundle_open("not a bundle", 12, &bundle) == WAIOPS_FILE && !bundle);
  CHECK(waiops_model_load(NULL, NULL, NULL, &model) == WAIOPS_USAGE && !model);
  CHECK(waiops_session_submit(NULL) == WAIOPS_USAGE);
  CHECK(strcmp(waiops_status_name(WAIOPS_FIELD_RANGE), "field_range") == 0);

  memset(&newer, 0, sizeof newer);
  CHECK(waiops_context_create(&newer.known, &context) == WAIOPS_USAGE);
  newer.known.struct_size = sizeof newer;
  newer.added = 1;
  CHECK(waiops_context_create(&newer.known, &context) == WAIOPS_USAGE);

  CHECK(waiops_context_create(&options, &context) == WAIOPS_OK);
  CHECK(waiops_device_open(context, waiops_context_device_count(context), NULL, &device) ==
        WAIOPS_NO_DEVICE);
  waiops_context_release(context);
  return 0;
}
