#include "runtime/vulkan/LoopGuard.h"

namespace waiops::vulkan {
namespace {

// From the SPIR-V specification.
// clang-format off
enum Opcode : uint32_t {
  EntryPoint = 15, ExecutionMode = 16, TypeVoid = 19, TypeBool = 20, TypeInt = 21, TypeStruct = 30,
  TypePointer = 32, TypeForwardPointer = 39, Constant = 43, Function = 54, FunctionEnd = 56,
  FunctionCall = 57, Variable = 59, Load = 61, Store = 62, AccessChain = 65, Decorate = 71,
  MemberDecorate = 72, IAdd = 128, INotEqual = 171, ULessThan = 176, Phi = 245, LoopMerge = 246,
  SelectionMerge = 247, Label = 248, Branch = 249, BranchConditional = 250, Return = 253,
  ExecutionModeId = 331,
};
// clang-format on
constexpr uint32_t kBlock = 2, kBinding = 33, kDescriptorSet = 34, kOffset = 35;
constexpr uint32_t kStorageBuffer = 12, kVersion1_4 = 0x00010400;
constexpr size_t kVersionWord = 1, kBoundWord = 3, kHeaderWords = 5;

class Guard {
public:
  Guard(std::span<const uint32_t> code, uint32_t binding)
      : out(code.begin(), code.begin() + kHeaderWords), binding(binding) {}

  /// Copies an instruction, with whatever of the guard's must come before it.
  void copy(std::span<const uint32_t> words) {
    uint32_t opcode = words[0] & 0xffff;
    auto operand = [&](size_t at) { return at < words.size() ? words[at] : 0; };
    if (opcode >= TypeVoid && opcode <= TypeForwardPointer && !std::exchange(decorated, true))
      decorate();
    if (opcode == Function && !std::exchange(declared, true))
      declare();

    size_t start = out.size();
    out.insert(out.end(), words.begin(), words.end());
    if (opcode == EntryPoint && words.size() > 2) {
      kernel = std::exchange(out[start + 2], wrapper);
      if (out[kVersionWord] >= kVersion1_4) { // From then on, an entry point lists its buffers.
        out.push_back(buffer);
        out[start] += 1 << 16;
      }
    } else if ((opcode == ExecutionMode || opcode == ExecutionModeId) && words.size() > 1) {
      out[start + 1] = wrapper;
    } else if (opcode == TypeBool) {
      boolType = operand(1);
    } else if (opcode == TypeInt && operand(2) == 32 && operand(3) == 0) {
      wordType = operand(1);
    } else if (opcode == Function && operand(2) == kernel) {
      voidType = operand(1);
      functionType = operand(4);
    }
  }

  bool foundKernel() const { return functionType != 0; }

  std::vector<uint32_t> finish() && {
    uint32_t entry = newId(), loop = newId(), after = newId(), cut = newId(), end = newId();
    emit(Function, {voidType, wrapper, 0, functionType});
    emit(Label, {entry});
    value(FunctionCall, voidType, {kernel});
    uint32_t flag = value(AccessChain, wordPointer, {buffer, zero});
    // The count comes from memory, so that the driver cannot unroll the loop.
    uint32_t loaded = value(Load, wordType, {flag});
    uint32_t count = value(IAdd, wordType, {loaded, three});
    emit(Branch, {loop});

    uint32_t done = newId();
    emit(Label, {loop});
    uint32_t before = value(Phi, wordType, {zero, entry, done, loop});
    emit(IAdd, {wordType, done, before, one});
    uint32_t more = value(ULessThan, boolType, {done, count});
    emit(LoopMerge, {after, loop, 0});
    emit(BranchConditional, {more, loop, after});

    emit(Label, {after});
    uint32_t wasCut = value(INotEqual, boolType, {done, count});
    emit(SelectionMerge, {end, 0});
    emit(BranchConditional, {wasCut, cut, end});
    emit(Label, {cut});
    emit(Store, {flag, one});
    emit(Branch, {end});
    emit(Label, {end});
    emit(Return, {});
    emit(FunctionEnd, {});
    return std::move(out);
  }

private:
  uint32_t newId() { return out[kBoundWord]++; }

  void emit(Opcode opcode, std::initializer_list<uint32_t> operands) {
    out.push_back((operands.size() + 1) << 16 | opcode);
    out.insert(out.end(), operands);
  }

  uint32_t value(Opcode opcode, uint32_t type, std::initializer_list<uint32_t> operands) {
    uint32_t id = newId();
    out.insert(out.end(), {static_cast<uint32_t>((operands.size() + 3) << 16 | opcode), type, id});
    out.insert(out.end(), operands);
    return id;
  }

  void decorate() {
    emit(Decorate, {bufferType, kBlock});
    emit(MemberDecorate, {bufferType, 0, kOffset, 0});
    emit(Decorate, {buffer, kDescriptorSet, 0});
    emit(Decorate, {buffer, kBinding, binding});
  }

  void declare() {
    // A scalar type may be declared only once.
    if (boolType == 0)
      emit(TypeBool, {boolType = newId()});
    if (wordType == 0)
      emit(TypeInt, {wordType = newId(), 32, 0});
    uint32_t bufferPointer = newId();
    emit(TypeStruct, {bufferType, wordType});
    emit(TypePointer, {bufferPointer, kStorageBuffer, bufferType});
    emit(TypePointer, {wordPointer, kStorageBuffer, wordType});
    emit(Variable, {bufferPointer, buffer, kStorageBuffer});
    zero = value(Constant, wordType, {0});
    one = value(Constant, wordType, {1});
    three = value(Constant, wordType, {3});
  }

  std::vector<uint32_t> out;
  uint32_t binding;
  uint32_t wrapper = newId(), buffer = newId(), bufferType = newId(), wordPointer = newId();
  uint32_t kernel = 0, voidType = 0, functionType = 0, boolType = 0, wordType = 0;
  uint32_t zero = 0, one = 0, three = 0;
  bool decorated = false, declared = false;
};

} // namespace

Result<std::vector<uint32_t>> addLoopGuard(std::span<const uint32_t> code, uint32_t binding) {
  assert(code.size() >= kHeaderWords && "verifyBundle() checks this");
  Guard guard(code, binding);
  code = code.subspan(kHeaderWords);
  while (!code.empty()) {
    size_t words = code.front() >> 16;
    if (words == 0 || words > code.size())
      break;
    guard.copy(code.first(words));
    code = code.subspan(words);
  }
  if (!code.empty() || !guard.foundKernel())
    return Failure{Code::File, "the bundle is damaged: a kernel is not well-formed SPIR-V"};
  return std::move(guard).finish();
}

} // namespace waiops::vulkan
