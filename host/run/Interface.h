// What a model takes and gives, whether it came from a graph or from a bundle. Internal.
#pragma once

#include "host/files/Array.h"
#include "host/files/TensorSpec.h"
#include "runtime/core/Status.h"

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
  Status admits(std::span<const Shape> shapes, std::span<const int64_t> values) const;

  std::vector<TensorSpec> inputs;   ///< Those that the caller passes.
  std::vector<Shape> largestInputs; ///< Their declared sides, or sides of 0.
  std::vector<TensorSpec> states, outputs;
  std::vector<ScalarSpec> scalars;
  FileContext files;

private:
  std::shared_ptr<const fb::SignatureT> signature;
};

} // namespace waiops::host
