#include "runtime/vulkan/SpirvWriter.h"

namespace waiops::vulkan {
namespace {

enum Opcode : uint32_t {
  OpMemoryModel = 14,
  OpEntryPoint = 15,
  OpExecutionMode = 16,
  OpCapability = 17,
  OpTypeVoid = 19,
  OpTypeBool = 20,
  OpTypeInt = 21,
  OpTypeVector = 23,
  OpTypeRuntimeArray = 29,
  OpTypeStruct = 30,
  OpTypePointer = 32,
  OpTypeFunction = 33,
  OpConstant = 43,
  OpFunction = 54,
  OpFunctionEnd = 56,
  OpVariable = 59,
  OpLoad = 61,
  OpStore = 62,
  OpAccessChain = 65,
  OpDecorate = 71,
  OpMemberDecorate = 72,
  OpCompositeExtract = 81,
  OpSelect = 169,
  OpAtomicLoad = 227,
  OpSelectionMerge = 247,
  OpLabel = 248,
  OpBranch = 249,
  OpBranchConditional = 250,
  OpReturn = 253,
};

constexpr uint32_t kMagic = 0x07230203, kVersion13 = 0x00010300, kMainAsWord = 0x6e69616d;
constexpr uint32_t kShader = 1, kLogical = 0, kGlsl450 = 1, kCompute = 5, kLocalSize = 17;
constexpr uint32_t kInput = 1, kPushConstant = 9, kStorageBuffer = 12;
constexpr uint32_t kBlock = 2, kArrayStride = 6, kBuiltIn = 11, kBinding = 33, kSet = 34;
constexpr uint32_t kOffset = 35, kNumWorkgroups = 24, kGlobalInvocationId = 28;
constexpr uint32_t kDeviceScope = 1, kRelaxed = 0, kNoControl = 0;

} // namespace

void SpirvWriter::append(Words &section, uint32_t opcode, const Words &operands) {
  section.push_back((operands.size() + 1) << 16 | opcode);
  section.insert(section.end(), operands.begin(), operands.end());
}

SpirvWriter::Id SpirvWriter::type(uint32_t opcode, Words operands) {
  operands.insert(operands.begin(), nextId);
  append(globals, opcode, operands);
  return nextId++;
}

SpirvWriter::Id SpirvWriter::result(Words &section, uint32_t opcode, Id resultType,
                                    Words operands) {
  operands.insert(operands.begin(), {resultType, nextId});
  append(section, opcode, operands);
  return nextId++;
}

SpirvWriter::Id SpirvWriter::variable(Id pointee, uint32_t storage) {
  return result(globals, OpVariable, type(OpTypePointer, {storage, pointee}), {storage});
}

SpirvWriter::SpirvWriter(uint32_t bindings, uint32_t parameters, uint32_t threads)
    : threads(threads) {
  word = type(OpTypeInt, {32, 0});
  boolean = type(OpTypeBool, {});
  triple = type(OpTypeVector, {word, 3});
  wordInBuffer = type(OpTypePointer, {kStorageBuffer, word});
  wordInParameters = type(OpTypePointer, {kPushConstant, word});
  invocation = variable(triple, kInput);
  workgroups = variable(triple, kInput);
  append(decorations, OpDecorate, {invocation, kBuiltIn, kGlobalInvocationId});
  append(decorations, OpDecorate, {workgroups, kBuiltIn, kNumWorkgroups});

  auto blockOf = [&](const Words &members) {
    Id block = type(OpTypeStruct, members);
    append(decorations, OpDecorate, {block, kBlock});
    for (uint32_t member = 0; member < members.size(); ++member)
      append(decorations, OpMemberDecorate, {block, member, kOffset, 4 * member});
    return block;
  };
  parameterBlock = variable(blockOf(Words(parameters, word)), kPushConstant);
  Id array = type(OpTypeRuntimeArray, {word});
  append(decorations, OpDecorate, {array, kArrayStride, 4});
  Id buffer = blockOf({array});
  for (uint32_t binding = 0; binding < bindings; ++binding) {
    buffers.push_back(variable(buffer, kStorageBuffer));
    append(decorations, OpDecorate, {buffers.back(), kSet, 0});
    append(decorations, OpDecorate, {buffers.back(), kBinding, binding});
  }

  Id nothing = type(OpTypeVoid, {});
  main = result(code, OpFunction, nothing, {kNoControl, type(OpTypeFunction, {nothing})});
  append(code, OpLabel, {nextId++});
}

SpirvWriter::Id SpirvWriter::constant(uint32_t value) {
  auto [entry, fresh] = constants.try_emplace(value);
  if (fresh)
    entry->second = result(globals, OpConstant, word, {value});
  return entry->second;
}

SpirvWriter::Id SpirvWriter::parameter(uint32_t number) {
  Id pointer = result(code, OpAccessChain, wordInParameters, {parameterBlock, constant(number)});
  return result(code, OpLoad, word, {pointer});
}

SpirvWriter::Id SpirvWriter::thread() {
  auto component = [&](Id builtIn, uint32_t axis) {
    return result(code, OpCompositeExtract, word, {result(code, OpLoad, triple, {builtIn}), axis});
  };
  Id x = component(invocation, 0), y = component(invocation, 1), across = component(workgroups, 0);
  Id row = apply(Multiply, across, constant(threads));
  return apply(Add, x, apply(Multiply, y, row));
}

SpirvWriter::Id SpirvWriter::apply(Operation operation, Id left, Id right) {
  bool logical = operation >= Either && operation <= Less;
  return result(code, operation, logical ? boolean : word, {left, right});
}

SpirvWriter::Id SpirvWriter::select(Id condition, Id then, Id otherwise) {
  return result(code, OpSelect, word, {condition, then, otherwise});
}

void SpirvWriter::when(Id condition, const std::function<void()> &body) {
  Id taken = nextId++, after = nextId++;
  append(code, OpSelectionMerge, {after, kNoControl});
  append(code, OpBranchConditional, {condition, taken, after});
  append(code, OpLabel, {taken});
  body();
  append(code, OpBranch, {after});
  append(code, OpLabel, {after});
}

SpirvWriter::Id SpirvWriter::wordAt(uint32_t binding, Id index) {
  return result(code, OpAccessChain, wordInBuffer, {buffers[binding], constant(0), index});
}

SpirvWriter::Id SpirvWriter::load(uint32_t binding, Id index) {
  return result(code, OpLoad, word, {wordAt(binding, index)});
}

SpirvWriter::Id SpirvWriter::loadAtomically(uint32_t binding, Id index) {
  return result(code, OpAtomicLoad, word,
                {wordAt(binding, index), constant(kDeviceScope), constant(kRelaxed)});
}

void SpirvWriter::store(uint32_t binding, Id index, Id value) {
  append(code, OpStore, {wordAt(binding, index), value});
}

void SpirvWriter::update(Operation atomic, uint32_t binding, Id index, Id value) {
  result(code, atomic, word,
         {wordAt(binding, index), constant(kDeviceScope), constant(kRelaxed), value});
}

std::vector<uint32_t> SpirvWriter::finish() {
  append(code, OpReturn, {});
  append(code, OpFunctionEnd, {});
  Words module = {kMagic, kVersion13, 0, nextId, 0};
  append(module, OpCapability, {kShader});
  append(module, OpMemoryModel, {kLogical, kGlsl450});
  append(module, OpEntryPoint, {kCompute, main, kMainAsWord, 0, invocation, workgroups});
  append(module, OpExecutionMode, {main, kLocalSize, threads, 1, 1});
  for (const Words *section : {&decorations, &globals, &code})
    module.insert(module.end(), section->begin(), section->end());
  return module;
}

} // namespace waiops::vulkan
