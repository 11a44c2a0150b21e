#include "test/runtime/Samples.h"

#include "runtime/core/Digest.h"
#include "runtime/core/File.h"
#include "runtime/core/KnownAnswer.h"
#include "runtime/core/Target.h"

#include <cstring>

namespace waiops::samples {
namespace {

using enum fb::Operation;
using fb::BufferKind;
using fb::Stage;

constexpr int64_t kLeast = INT32_MIN, kMost = INT32_MAX;

template <class T> void append(std::vector<std::unique_ptr<T>> &list, T item) {
  list.push_back(std::make_unique<T>(std::move(item)));
}

fb::KernelT kernelNamed(const std::string &name) {
  std::vector<uint8_t> bytes = *readFile(WAIOPS_TEST_KERNELS "/" + name + ".spv");
  fb::KernelT kernel;
  kernel.code.resize(bytes.size() / 4);
  std::memcpy(kernel.code.data(), bytes.data(), bytes.size());
  return kernel;
}

fb::InputT inputNamed(const char *name, int64_t lo, int64_t hi) {
  fb::InputT input;
  input.name = name;
  input.channels = 1;
  input.lo = lo;
  input.hi = hi;
  return input;
}

fb::PortT portAt(uint32_t buffer) {
  fb::PortT port;
  port.buffer = buffer;
  port.element_bytes = 4;
  return port;
}

fb::SignatureT signature() {
  fb::SignatureT signature;
  signature.max_elems = 1 << 20;
  signature.shapes = std::make_unique<fb::ShapeTableT>();
  auto &steps = signature.shapes->expressions;
  uint32_t height = leaf(steps, InputHeight, 0), width = leaf(steps, InputWidth, 0);
  for (auto [side, operation] : {std::pair(height, InputHeight), std::pair(width, InputWidth)})
    append(signature.shapes->conditions, {.left = side,
                                          .relation = fb::Relation::Equal,
                                          .right = leaf(steps, operation, 1),
                                          .code = static_cast<uint8_t>(Code::GeometryMismatch),
                                          .site = "op:0",
                                          .message = "sides {0} and {1} differ"});
  append(signature.inputs, inputNamed("x", -100, 200));
  append(signature.inputs, inputNamed("total", kLeast, kMost));
  signature.inputs[1]->state = std::make_unique<fb::StateT>(fb::StateT{.scale_numerator = 1,
                                                                       .scale_denominator = 1,
                                                                       .init = 5,
                                                                       .next_height = height,
                                                                       .next_width = width});
  append(signature.scalars, {.name = "rounds", .lo = 0, .hi = kMost});
  append(signature.outputs,
         {.name = "y", .channels = 1, .lo = kLeast, .hi = kMost, .height = height, .width = width});
  return signature;
}

fb::VariantT variantNamed(const char *name) {
  fb::VariantT variant;
  variant.name = name;
  variant.target = toJson(namedTargets().front());
  auto &steps = variant.expressions;
  uint32_t zero = leaf(steps, Constant, 0), one = leaf(steps, Constant, 1);
  uint32_t four = leaf(steps, Constant, 4), rounds = leaf(steps, Scalar, 0);
  uint32_t height = leaf(steps, InputHeight, 0), width = leaf(steps, InputWidth, 0);
  uint32_t count = combine(steps, Multiply, height, width);
  uint32_t bytes = combine(steps, Multiply, count, four);

  for (uint32_t port = X; port <= Y; ++port)
    append(variant.buffers, {.kind = BufferKind::Transfer, .bytes = bytes, .edge_bytes = bytes});
  append(variant.buffers,
         {.kind = BufferKind::Working, .bytes = bytes, .holds_input = true, .edge_bytes = bytes});
  append(variant.buffers, {.kind = BufferKind::Working, .bytes = bytes});
  append(variant.buffers, {.kind = BufferKind::Source});
  append(variant.buffers, {.kind = BufferKind::Constants});
  append(variant.buffers, {.kind = BufferKind::Resident, .bytes = four});
  variant.constants = {2};

  append(variant.kernels, kernelNamed("Sum"));
  auto dispatch = [&](const char *label, Stage stage, std::array<uint32_t, 3> buffers,
                      uint32_t elements, uint32_t loops) {
    append(variant.dispatches,
           {.name = label,
            .stage = stage,
            .bindings = {{buffers[0], false}, {buffers[1], false}, {buffers[2], true}},
            .parameters = {elements, one, loops},
            .workgroups = elements,
            .multiply_adds = elements,
            .bytes_moved = bytes});
  };
  dispatch("initialise", Stage::Initialise, {Source, Constants, Weight}, one, zero);
  dispatch("import", Stage::Import, {X, Total, Held}, count, zero);
  dispatch("add", Stage::Compute, {X, Total, Y}, count, rounds);
  dispatch("bias", Stage::Compute, {Y, Weight, Y}, one, zero);
  dispatch("export", Stage::Export, {Held, Y, Sum}, count, zero);

  append(variant.inputs, portAt(X));
  append(variant.inputs, portAt(Total));
  for (int port = 0; port < 2; ++port)
    append(variant.outputs, portAt(Y));
  return variant;
}

} // namespace

uint32_t leaf(std::vector<fb::Expression> &steps, fb::Operation operation, int64_t value) {
  steps.emplace_back(value, 0, 0, operation);
  return steps.size() - 1;
}

uint32_t combine(std::vector<fb::Expression> &steps, fb::Operation operation, uint32_t left,
                 uint32_t right) {
  steps.emplace_back(0, left, right, operation);
  return steps.size() - 1;
}

fb::BundleT accumulator() { return accumulator({"plain"}); }

fb::BundleT accumulator(std::initializer_list<const char *> variants) {
  fb::BundleT bundle;
  bundle.source = {40};
  bundle.signature = std::make_unique<fb::SignatureT>(signature());
  for (const char *name : variants)
    append(bundle.variants, variantNamed(name));

  fb::KnownAnswerT answer{.seed = 1, .sides = {2, 3}, .scalars = {0}};
  std::vector<Tensor> tensors = knownAnswerInputs(*bundle.signature, answer);
  for (int64_t &element : tensors[0].data)
    element += 5;
  tensors[0].data[0] += 42;
  answer.digest = digestOf(tensors);
  bundle.known_answer = std::make_unique<fb::KnownAnswerT>(answer);
  return bundle;
}

void addProbe(fb::VariantT &variant, uint32_t expected) {
  variant.probe = std::make_unique<fb::ProbeT>();
  variant.probe->kernel = variant.kernels.size();
  variant.probe->expected = {expected};
  append(variant.kernels, kernelNamed("Probe"));
}

} // namespace waiops::samples
