#include "conformance/verify/Verify.h"

#include "conformance/verify/Modes.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <cfenv>

namespace waiops::verify {
namespace {

/// The caller is often the implementation under test, and may have left subnormals flushed, traps
/// on, or another rounding mode.
class DefaultFloatingPoint {
public:
  DefaultFloatingPoint() {
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint &) = delete;
  DefaultFloatingPoint &operator=(const DefaultFloatingPoint &) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&callers); }

private:
  std::fenv_t callers;
};

template <class... Parts> Failure bad(const Parts &...parts) {
  return {Code::Usage, joinText(parts...)};
}

Status checkShape(const Operand &reference, std::span<const int32_t> shape, std::string_view role) {
  if (std::ranges::equal(reference.shape, shape))
    return ok();
  if (reference.shape.size() != shape.size())
    return bad("the ranks differ: the reference's is ", reference.shape.size(), ", and the ", role,
               "'s is ", shape.size());
  return bad("the shapes differ: the reference's is ", spellSizes(reference.shape), ", and the ",
             role, "'s is ", spellSizes(shape));
}

Status checkTypes(const ElementType &reference, const ElementType &result,
                  const Requirement &wanted) {
  if (!reference.isResult() && &result != wanted.type)
    return bad("the implementation's type is ", result.name,
               "; with an FP64 reference it must be the config's, ", wanted.type->name);
  if (reference.isResult() && &result != &reference)
    return bad("the types differ: the reference's is ", reference.name,
               ", and the implementation's is ", result.name,
               "; they must be equal unless the reference is FP64");
  if (wanted.mode != Mode::Exact && !result.isFloat())
    return bad("the tensors are ", result.name, "; the mode ", nameOf(wanted.mode),
               " needs FP16, BF16 or FP32");
  return ok();
}

Result<Operand> readBound(const tosa_tensor_t *tensor, const Operand &reference) {
  WAIOPS_ASSIGN(Operand bound, Operand::from(tensor, "bound"));
  WAIOPS_TRY(checkShape(reference, bound.shape, "bound"));
  if (bound.type->isResult() && bound.type != reference.type)
    return bad("the bound's type is ", bound.type->name, "; it must be FP64 or the reference's");
  return bound;
}

} // namespace

Result<Verdict> judge(const tosa_tensor_t *reference, const tosa_tensor_t *bound,
                      const tosa_tensor_t *result, std::optional<std::string_view> configJson) {
  DefaultFloatingPoint environment;
  Operands operands{};
  WAIOPS_ASSIGN(operands.reference, Operand::from(reference, "reference"));
  WAIOPS_ASSIGN(operands.result, Operand::from(result, "implementation"));
  if (!reference->name)
    return bad("the reference tensor has no name to look up in the config");
  if (!configJson)
    return bad("the config is missing");
  WAIOPS_ASSIGN(Requirement wanted, readRequirement(*configJson, reference->name));

  WAIOPS_TRY(checkShape(operands.reference, operands.result.shape, "implementation"));
  if (wanted.shape)
    WAIOPS_TRY(checkShape(operands.reference, *wanted.shape, "config"));
  WAIOPS_TRY(checkTypes(*operands.reference.type, *operands.result.type, wanted));
  if (wanted.mode == Mode::DotProduct && !bound)
    return bad("the bound tensor is missing; the mode DOT_PRODUCT needs one");
  if (bound && (wanted.mode == Mode::DotProduct || wanted.mode == Mode::FpSpecial)) {
    WAIOPS_ASSIGN(operands.bound, readBound(bound, operands.reference));
  }

  std::optional<std::string> violation = findViolation(operands, wanted);
  return Verdict{!violation,
                 joinText(quote(reference->name), violation ? " fails " : " passes ",
                          nameOf(wanted.mode), " as ", operands.result.type->name,
                          spellSizes(operands.result.shape), violation ? ": " + *violation : "")};
}

} // namespace waiops::verify
