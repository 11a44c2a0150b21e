// What a model takes and gives, whether it came from a graph or from a bundle. Internal.
#pragma once

#include "host/files/Array.h"
#include "host/files/TensorSpec.h"
#include "runtime/core/Status.h"

#include <functional>
#include <memory>
#include <span>

namespace waiops::fb {
struct SignatureT;
} // namespace waiops::fb

namespace waiops::host {

struct ScalarSpec {
  std::string name;
  Interval range;
};

class Interface {
public:
  explicit Interface(std::shared_ptr<const fb::SignatureT> signature);

  /// The refusal, if there is one, that these shapes and scalars earn in a sequence's first decode.
  std::function<Status(std::span<const Shape>, std::span<const int64_t>)> admits;
  /// Whether one of `inputs` may have this shape, whatever the others have.
  bool admitsInput(size_t input, const Shape &shape) const;

  std::vector<TensorSpec> inputs;   ///< Those that the caller passes.
  std::vector<Shape> largestInputs; ///< Their declared sides, or sides of 0.
  std::vector<TensorSpec> states, outputs;
  std::vector<ScalarSpec> scalars;
  FileContext files;

private:
  std::shared_ptr<const fb::SignatureT> signature;
  std::vector<size_t> inputNumbers; ///< In the signature, which counts states.
};

/// Hears a model's interface before anything is compiled or put on a device, and may stop that by
/// failing. The outputs may not have their bounds yet.
using Preview = std::function<Status(const Interface &)>;

} // namespace waiops::host
