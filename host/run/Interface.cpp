#include "host/run/Interface.h"

#include "runtime/core/Signature.h"
#include "runtime/core/Text.h"

namespace waiops::host {

Interface::Interface(std::shared_ptr<const fb::SignatureT> recorded)
    : signature(std::move(recorded)), inputNumbers(passedInputNumbers(*signature)) {
  for (const auto &input : signature->inputs) {
    std::string site = joinText("input:", inputs.size() + states.size());
    (input->state ? states : inputs)
        .push_back({input->name, input->channels, {input->lo, input->hi}, site});
    if (!input->state)
      largestInputs.push_back({input->channels, input->max_height, input->max_width});
  }
  for (const auto &output : signature->outputs)
    outputs.push_back({output->name, output->channels, {output->lo, output->hi}});
  for (const auto &scalar : signature->scalars)
    scalars.push_back({scalar->name, {scalar->lo, scalar->hi}});
  files.meta = signature->meta;
  files.maxElements = static_cast<int64_t>(signature->max_elems);
  admits = [signature = signature](std::span<const Shape> shapes,
                                   std::span<const int64_t> values) -> Status {
    WAIOPS_TRY(evaluateSignature(*signature, {shapes, values}));
    return ok();
  };
}

bool Interface::admitsInput(size_t input, const Shape &shape) const {
  return static_cast<bool>(checkInputShape(*signature, inputNumbers[input], shape));
}

} // namespace waiops::host
