#include "runtime/api/Model.h"

#include "runtime/api/Session.h"
#include "runtime/core/Digest.h"
#include "runtime/core/KnownAnswer.h"
#include "runtime/core/Text.h"

namespace waiops {
namespace {

HostBuffer bufferOf(Tensor &tensor) {
  return {ElementType{}, tensor.data.data(), tensor.data.size() * sizeof(int64_t)};
}

Result<std::string> knownAnswerDigest(const std::shared_ptr<Model> &model) {
  const fb::SignatureT &signature = *model->bundle->signature;
  const fb::KnownAnswerT &answer = *model->bundle->known_answer;
  WAIOPS_ASSIGN(auto session, Session::create(model, {.executor = {.poison = true}}));
  WAIOPS_TRY(session->reshape(knownAnswerShapes(signature, answer), answer.scalars));

  std::vector<Tensor> inputs = knownAnswerInputs(signature, answer);
  for (size_t index = 0; index < inputs.size(); ++index)
    WAIOPS_TRY(session->bindInput(index, bufferOf(inputs[index])));
  std::vector<Tensor> outputs(signature.outputs.size());
  for (size_t index = 0; index < outputs.size(); ++index) {
    WAIOPS_ASSIGN(outputs[index].shape, session->outputShape(index));
    outputs[index].data.resize(outputs[index].shape.elements());
    WAIOPS_TRY(session->bindOutput(index, bufferOf(outputs[index])));
  }
  WAIOPS_TRY(session->submit());
  WAIOPS_TRY(session->wait());
  return digestOf(outputs);
}

/// Loads `model->variant`, and says whether it passes the known-answer test, if that is asked for.
Result<bool> loadAndTest(const std::shared_ptr<Model> &model, const ModelOptions &options) {
  // A newer compiler's target may have keys that this runtime does not know, and so cannot offer.
  Result<Target> target = targetFromJson(model->variant->target);
  if (!target)
    return Failure{Code::NoDevice, "its target is unknown here (" + target.failure().message + ")"};
  // waiops.h promises these first words.
  if (std::string missing = model->backend->lacks(*target); !missing.empty())
    return Failure{Code::NoDevice, "it needs " + missing};
  if ((target->backend == Target::Backend::Cpu) == model->variant->machine_code.empty())
    return Failure{Code::File, "the bundle is damaged: a variant's code is not for its target"};
  for (const auto &kernel : model->variant->kernels)
    if (kernel->subgroup_size != 0 &&
        std::cmp_not_equal(kernel->subgroup_size, target->subgroupSize))
      return Failure{Code::File,
                     "the bundle is damaged: a kernel's subgroups are not its target's"};

  WAIOPS_ASSIGN(model->program, model->backend->load(*model->bundle, *model->variant));
  if (!options.knownAnswer || !model->bundle->known_answer)
    return true;
  WAIOPS_ASSIGN(std::string digest, knownAnswerDigest(model));
  return digest == model->bundle->known_answer->digest;
}

bool concernsOneVariant(const Failure &failure, Backend &backend) {
  return failure.code == Code::NoDevice || failure.code == Code::DeviceLimit ||
         (failure.code == Code::DeviceFailed && backend.allowsFallback());
}

} // namespace

Result<std::shared_ptr<Model>> loadModel(const std::shared_ptr<Backend> &backend,
                                         const std::shared_ptr<const fb::BundleT> &bundle,
                                         const ModelOptions &options) {
  std::string lines, sentence, names;
  Code gravest = Code::NoDevice;
  for (const auto &variant : bundle->variants) {
    names += joinText(names.empty() ? "'" : ", '", variant->name, "'");
    if (options.variant && *options.variant != variant->name)
      continue;
    auto model = std::make_shared<Model>(Model{backend, bundle, variant.get(), nullptr, lines});
    Result<bool> passed = loadAndTest(model, options);
    if (passed && *passed)
      return model;
    if (!passed && !concernsOneVariant(passed.failure(), *backend))
      return passed.failure();

    Failure why =
        passed ? Failure{Code::DeviceFailed, "it fails the known-answer test"} : passed.failure();
    gravest = std::max(gravest, why.code);
    lines += joinText(lines.empty() ? "" : "\n", variant->name, ": ", why.message);
    sentence += joinText(sentence.empty() ? "" : "; ", variant->name, ": ", why.message);
  }
  if (names.empty())
    return Failure{Code::NoDevice, "the bundle has no variants"};
  if (sentence.empty())
    return Failure{Code::Usage,
                   joinText("the bundle has no variant '", *options.variant, "': it has ", names)};
  return Failure{gravest, joinText("the device can run no variant of the bundle (", sentence, ")")};
}

} // namespace waiops
