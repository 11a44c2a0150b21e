// The C API's bundles and models.
#include "runtime/api/Boundary.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

using namespace waiops;
using namespace waiops::api;

namespace {

Result<waiops_bundle> bundleFrom(std::span<const uint8_t> bytes) {
  WAIOPS_ASSIGN(fb::BundleT bundle, openBundle(bytes));
  return waiops_bundle{std::make_shared<fb::BundleT>(std::move(bundle))};
}

template <class Value> waiops_value_info rangeOf(const Value &value) {
  return {.name = value.name.c_str(), .lo = value.lo, .hi = value.hi};
}

Result<waiops_value_info> describeValue(const fb::SignatureT &signature, waiops_role role,
                                        size_t index) {
  switch (role) {
  case WAIOPS_ROLE_INPUT:
  case WAIOPS_ROLE_STATE: {
    bool state = role == WAIOPS_ROLE_STATE;
    auto numbers = state ? stateInputNumbers(signature) : passedInputNumbers(signature);
    WAIOPS_TRY(checkIndex(index, numbers.size(), state ? "state" : "input"));
    const fb::InputT &input = *signature.inputs[numbers[index]];
    waiops_value_info info = rangeOf(input);
    info.channels = input.channels;
    info.max_height = input.max_height;
    info.max_width = input.max_width;
    return info;
  }
  case WAIOPS_ROLE_SCALAR:
    WAIOPS_TRY(checkIndex(index, signature.scalars.size(), "scalar"));
    return rangeOf(*signature.scalars[index]);
  case WAIOPS_ROLE_OUTPUT: {
    WAIOPS_TRY(checkIndex(index, signature.outputs.size(), "output"));
    waiops_value_info info = rangeOf(*signature.outputs[index]);
    info.channels = signature.outputs[index]->channels;
    return info;
  }
  }
  return Failure{Code::Usage, "the role is not a waiops_role"};
}

} // namespace

waiops_status waiops_bundle_open(const void *bytes, size_t size, waiops_bundle **bundle) {
  return makeHandle(bundle, {bytes},
                    [&] { return bundleFrom({static_cast<const uint8_t *>(bytes), size}); });
}

waiops_status waiops_bundle_open_file(const char *path, waiops_bundle **bundle) {
  return makeHandle(bundle, {path}, [&]() -> Result<waiops_bundle> {
    WAIOPS_ASSIGN(auto bytes, readFile(path, FLATBUFFERS_MAX_BUFFER_SIZE));
    Result<waiops_bundle> opened = bundleFrom(bytes);
    if (!opened)
      return Failure{opened.failure().code, joinText("'", path, "': ", opened.failure().message)};
    return opened;
  });
}

void waiops_bundle_release(waiops_bundle *bundle) { delete bundle; }

waiops_status waiops_bundle_describe(const waiops_bundle *bundle, waiops_bundle_info *info) {
  return guard({bundle, info}, [&] {
    const fb::BundleT &contents = *bundle->contents;
    const fb::SignatureT &signature = *contents.signature;
    return writeStruct(info, {.input_count = passedInputNumbers(signature).size(),
                              .state_count = stateInputNumbers(signature).size(),
                              .scalar_count = signature.scalars.size(),
                              .output_count = signature.outputs.size(),
                              .variant_count = contents.variants.size(),
                              .compiler = contents.compiler.c_str(),
                              .meta_json = signature.meta.empty() ? "{}" : signature.meta.c_str(),
                              .source = contents.source.data(),
                              .source_bytes = contents.source.size(),
                              .source_hash = contents.source_hash.c_str()});
  });
}

waiops_status waiops_bundle_value_info(const waiops_bundle *bundle, waiops_role role, size_t index,
                                       waiops_value_info *info) {
  return guard({bundle, info}, [&]() -> Status {
    WAIOPS_ASSIGN(auto value, describeValue(*bundle->contents->signature, role, index));
    return writeStruct(info, value);
  });
}

const char *waiops_bundle_variant_name(const waiops_bundle *bundle, size_t index) {
  if (!bundle || index >= bundle->contents->variants.size())
    return nullptr;
  return bundle->contents->variants[index]->name.c_str();
}

waiops_status waiops_model_load(waiops_device *device, const waiops_bundle *bundle,
                                const waiops_model_options *options, waiops_model **model) {
  return makeHandle(model, {device, bundle}, [&]() -> Result<waiops_model> {
    WAIOPS_ASSIGN(auto given, readStruct(options));
    ModelOptions own{.knownAnswer = !given.skip_known_answer};
    if (given.variant)
      own.variant = given.variant;
    WAIOPS_ASSIGN(auto loaded, loadModel(device->backend, bundle->contents, own));
    return waiops_model{loaded};
  });
}

void waiops_model_release(waiops_model *model) { delete model; }

waiops_status waiops_model_describe(const waiops_model *model, waiops_model_info *info) {
  return guard({model, info}, [&] {
    const Model &loaded = *model->model;
    return writeStruct(info, {.variant = loaded.variant->name.c_str(),
                              .target_json = loaded.variant->target.c_str(),
                              .passed_over = loaded.passedOver.c_str(),
                              .resident_bytes = loaded.program->residentBytes()});
  });
}
