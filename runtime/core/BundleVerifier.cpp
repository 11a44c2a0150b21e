// What the rest of the runtime may assume of an opened bundle. It does not look inside kernels.
#include "runtime/core/Bundle.h"

#include "runtime/core/ElementCap.h"
#include "runtime/core/KnownAnswer.h"
#include "runtime/core/Plan.h"
#include "runtime/core/Signature.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <bit>

namespace waiops {
namespace {

using fb::BufferKind;
using fb::Operation;
using fb::Stage;

constexpr uint32_t kMaxChannels = 1 << 16, kMaxScale = 1 << 16;
constexpr uint32_t kSpirvMagic = 0x07230203, kSpirvHeaderWords = 5;
constexpr int64_t kMaxReach = int64_t{1} << 40;
constexpr uint64_t kMaxScratchBytes = uint64_t{1} << 36;

/// Keeps the first broken rule. A check that guards an index is used as a condition.
class Verifier {
public:
  explicit Verifier(const fb::BundleT &bundle) : bundle(bundle) {}

  Status run() {
    if (require(bundle.signature && bundle.signature->shapes, "it has no signature"))
      verifySignature();
    if (problem.empty() && signature().rows)
      verifyRows(*signature().rows);
    if (problem.empty() && bundle.known_answer)
      verifyKnownAnswer(*bundle.known_answer);
    for (const auto &variant : bundle.variants)
      if (problem.empty())
        verifyVariant(*variant);
    if (problem.empty())
      return ok();
    return Failure{Code::File, "the bundle is damaged: " + problem};
  }

private:
  bool require(bool holds, std::string_view what) {
    if (!holds && problem.empty())
      problem = joinText(place, what);
    return holds;
  }

  template <class List> bool requireIndex(uint64_t index, const List &list, std::string_view what) {
    return index < list.size() ||
           require(false, joinText(what, " is number ", index, " of ", list.size()));
  }

  const fb::SignatureT &signature() const { return *bundle.signature; }

  void verifyExpressions(std::span<const fb::Expression> steps, bool inVariant) {
    for (size_t at = 0; at < steps.size(); ++at) {
      const fb::Expression &step = steps[at];
      switch (step.operation()) {
      case Operation::Constant:
        break;
      case Operation::InputHeight:
      case Operation::InputWidth:
        requireIndex(step.value(), signature().inputs, "an expression's input");
        break;
      case Operation::Scalar:
        requireIndex(step.value(), signature().scalars, "an expression's scalar");
        break;
      case Operation::ComputeUnits:
        require(inVariant, "the shape table depends on the device");
        break;
      default:
        require(step.operation() <= Operation::MAX, "an expression has an unknown operation");
        require(step.left() < at && step.right() < at, "an expression uses a later one");
      }
    }
  }

  template <class Value> void verifyTensor(const Value &tensor) {
    require(tensor.channels >= 1 && tensor.channels <= kMaxChannels,
            "a tensor's channels are out of range");
    require(tensor.lo <= tensor.hi, "a tensor's range is empty");
  }

  void verifyState(const fb::InputT &input, size_t number) {
    const fb::StateT &state = *input.state;
    require(state.like < number && !signature().inputs[state.like]->state,
            "a state is not like an earlier, passed input");
    for (uint32_t scale : {state.scale_numerator, state.scale_denominator})
      require(scale >= 1 && scale <= kMaxScale, "a state's scale is out of range");
    require(input.lo <= state.init && state.init <= input.hi, "a state's init is out of range");
    for (uint32_t side : {state.next_height, state.next_width})
      requireIndex(side, signature().shapes->expressions, "the expression of a state's side");
  }

  void verifySignature() {
    const auto &expressions = signature().shapes->expressions;
    verifyExpressions(expressions, false);
    for (const auto &condition : signature().shapes->conditions) {
      for (uint32_t operand : {condition->left, condition->right})
        requireIndex(operand, expressions, "a condition's expression");
      require(condition->relation <= fb::Relation::MAX, "a condition has an unknown relation");
      require(condition->code != 0 && isRefusal(static_cast<Code>(condition->code)),
              "a condition's code is no refusal");
      require(!condition->site.empty() && !condition->message.empty(),
              "a condition does not say where or why it refuses");
    }
    require(signature().max_elems >= 1 && signature().max_elems <= kHighestMaxElems,
            "max_elems is out of range");
    require(!signature().inputs.empty() && !signature().outputs.empty(),
            "it has no input or no output");
    for (size_t number = 0; number < signature().inputs.size(); ++number) {
      const fb::InputT &input = *signature().inputs[number];
      verifyTensor(input);
      if (input.state)
        verifyState(input, number);
    }
    for (const auto &scalar : signature().scalars)
      require(scalar->lo <= scalar->hi, "a scalar's range is empty");
    for (const auto &output : signature().outputs) {
      verifyTensor(*output);
      for (uint32_t side : {output->height, output->width})
        requireIndex(side, expressions, "the expression of an output's side");
    }
  }

  void verifyRows(const fb::RowTableT &rows) {
    require(rows.heights.size() >= signature().inputs.size() + rows.length_scalars.size() &&
                rows.results.size() ==
                    signature().outputs.size() + stateInputNumbers(signature()).size(),
            "the row table does not match the signature");
    for (uint32_t height : rows.heights)
      requireIndex(height, signature().shapes->expressions, "the expression of a plane's height");
    for (uint32_t scalar : rows.length_scalars)
      requireIndex(scalar, signature().scalars, "a plane's scalar");
    for (uint32_t plane : rows.results)
      requireIndex(plane, rows.heights, "a result's plane");
    for (const fb::RowLink &link : rows.links) {
      for (uint32_t plane : {link.result(), link.operand()})
        requireIndex(plane, rows.heights, "a link's plane");
      requireIndex(link.name(), rows.names, "a link's name");
      if (link.start_scalar() != -1)
        requireIndex(link.start_scalar(), signature().scalars, "a link's scalar");
      require(link.rule() <= fb::RowRule::MAX, "a link has an unknown rule");
      for (uint32_t factor : {link.up(), link.down(), link.multiple()})
        require(factor >= 1 && factor <= kMaxSideLength, "a link's factor is out of range");
      for (int64_t reach : {link.before(), link.after()})
        require(-kMaxReach <= reach && reach <= kMaxReach, "a link's reach is out of range");
    }
  }

  void verifyKnownAnswer(const fb::KnownAnswerT &answer) {
    if (!require(answer.sides.size() == 2 * passedInputNumbers(signature()).size(),
                 "the known answer does not give each input's sides"))
      return;
    auto shapes =
        evaluateSignature(signature(), {knownAnswerShapes(signature(), answer), answer.scalars});
    if (!shapes)
      require(false, "the known answer's decode is refused: " + shapes.failure().describe());
  }

  void verifyKernel(const fb::VariantT &variant, const fb::KernelT &kernel) {
    if (!variant.machine_code.empty()) {
      requireIndex(kernel.entry, variant.machine_code, "a kernel's first byte");
      require(kernel.scratch_bytes <= kMaxScratchBytes,
              "a kernel's scratch memory is out of range");
      return;
    }
    require(kernel.code.size() >= kSpirvHeaderWords && kernel.code.front() == kSpirvMagic,
            "a kernel is not SPIR-V");
    require(kernel.subgroup_size == 0 || std::has_single_bit(kernel.subgroup_size),
            "a kernel's subgroup size is no power of two");
  }

  void verifyDispatch(const fb::VariantT &variant, const fb::DispatchT &dispatch) {
    require(dispatch.stage <= Stage::MAX, "a dispatch has an unknown stage");
    requireIndex(dispatch.kernel, variant.kernels, "a dispatch's kernel");
    require(dispatch.bindings.size() <= kMaxBindings, "a dispatch has too many bindings");
    require(dispatch.parameters.size() <= kMaxParameters, "a dispatch has too many parameters");
    for (uint32_t parameter : dispatch.parameters)
      requireIndex(parameter, variant.expressions, "a parameter's expression");
    for (uint32_t count : {dispatch.workgroups, dispatch.multiply_adds, dispatch.bytes_moved})
      requireIndex(count, variant.expressions, "a dispatch's expression");
    for (const fb::Binding &binding : dispatch.bindings) {
      if (!requireIndex(binding.buffer(), variant.buffers, "a binding's buffer"))
        continue;
      BufferKind kind = variant.buffers[binding.buffer()]->kind;
      bool ofDecode = belongsToDecode(kind);
      if (dispatch.stage == Stage::Initialise)
        require(!ofDecode, "an initialiser binds a decode's buffer");
      bool writable = dispatch.stage == Stage::Initialise ? kind == BufferKind::Resident : ofDecode;
      require(!binding.written() || writable, "a dispatch writes a buffer that it may only read");
    }
  }

  /// `Value` is the input or the output that the port is for.
  template <class Value>
  void verifyHeld(const fb::VariantT &variant, const fb::HeldT *held, const Value &value,
                  Stage edge) {
    if (!held)
      return;
    if (requireIndex(held->buffer, variant.buffers, "a held tensor's buffer"))
      require(belongsToDecode(variant.buffers[held->buffer]->kind),
              "a held tensor's buffer is not a decode's");
    require(std::has_single_bit(held->element_bytes) && held->element_bytes <= 8 &&
                held->pixel_bytes % std::max<uint32_t>(held->element_bytes, 4) == 0 &&
                held->pixel_bytes / held->element_bytes >= value.channels &&
                held->pixel_bytes / held->element_bytes <= kMaxChannels,
            "a held tensor's pixels do not fit its channels");
    require(held->begin_dispatch <= held->edge_dispatch &&
                held->edge_dispatch < held->end_dispatch &&
                held->end_dispatch <= variant.dispatches.size() &&
                variant.dispatches[held->edge_dispatch]->stage == edge,
            "a held tensor's dispatches do not include its import or export");
  }

  void verifyPorts(const fb::VariantT &variant) {
    std::vector<size_t> states = stateInputNumbers(signature());
    size_t outputs = signature().outputs.size();
    if (!require(variant.inputs.size() == signature().inputs.size() &&
                     variant.outputs.size() == outputs + states.size(),
                 "its ports do not match the signature"))
      return;

    auto verifyPort = [&](const fb::PortT &port) {
      if (requireIndex(port.buffer, variant.buffers, "a port's buffer"))
        require(variant.buffers[port.buffer]->kind == BufferKind::Transfer,
                "a port names a buffer that is not for transfers");
      return require(std::has_single_bit(port.element_bytes) && port.element_bytes <= 8,
                     "a port's elements are not of 1, 2, 4 or 8 bytes");
    };
    for (size_t number = 0; number < variant.inputs.size(); ++number) {
      const fb::PortT &port = *variant.inputs[number];
      const fb::InputT &input = *signature().inputs[number];
      if (!verifyPort(port))
        continue;
      verifyHeld(variant, port.held.get(), input, Stage::Import);
      __int128 half = __int128{1} << (8 * port.element_bytes - 1), offset = port.offset;
      require(input.lo - offset >= -half && input.hi - offset < half,
              "a port cannot hold its input's range");
    }
    for (const auto &port : variant.outputs)
      verifyPort(*port);
    for (size_t index = 0; index < outputs; ++index)
      verifyHeld(variant, variant.outputs[index]->held.get(), *signature().outputs[index],
                 Stage::Export);
    for (size_t state = 0; state < states.size(); ++state) {
      const fb::PortT &now = *variant.inputs[states[state]];
      const fb::PortT &next = *variant.outputs[outputs + state];
      verifyHeld(variant, next.held.get(), *signature().inputs[states[state]], Stage::Export);
      require(now.element_bytes == next.element_bytes && now.offset == next.offset,
              "a state's two ports differ in their encoding");
    }
  }

  void verifyVariant(const fb::VariantT &variant) {
    place = joinText("in variant '", variant.name, "', ");
    verifyExpressions(variant.expressions, true);
    for (const fb::Limit &limit : variant.limits)
      requireIndex(limit.expression(), variant.expressions, "a limit's expression");
    for (const auto &buffer : variant.buffers) {
      require(buffer->kind <= BufferKind::MAX, "a buffer has an unknown kind");
      if (buffer->kind != BufferKind::Source && buffer->kind != BufferKind::Constants)
        for (uint32_t size : {buffer->bytes, buffer->edge_bytes})
          requireIndex(size, variant.expressions, "a buffer's expression");
    }
    for (const auto &kernel : variant.kernels)
      verifyKernel(variant, *kernel);
    if (variant.probe) {
      requireIndex(variant.probe->kernel, variant.kernels, "the probe's kernel");
      require(!variant.probe->expected.empty(), "the probe expects nothing");
    }
    require(std::ranges::is_sorted(variant.dispatches, {},
                                   [](const auto &dispatch) { return dispatch->stage; }),
            "the dispatches are not in stage order");
    for (const auto &dispatch : variant.dispatches)
      verifyDispatch(variant, *dispatch);
    verifyPorts(variant);
  }

  const fb::BundleT &bundle;
  std::string place, problem;
};

} // namespace

Status verifyBundle(const fb::BundleT &bundle) { return Verifier(bundle).run(); }

} // namespace waiops
