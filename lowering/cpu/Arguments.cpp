#include "lowering/cpu/Arguments.h"

#include "lowering/plan/Large.h"

namespace waiops::lowering::cpu {

Arguments::Arguments(mlir::ModuleOp module, llvm::StringRef name, Layout given, bool sharesCode)
    : layout(std::move(given)), e(module, name), sharesCode(sharesCode) {
  for (int64_t index = 0; index < layout.parameters(); ++index)
    parameters.push_back(e.parameter(index));
  for (int64_t index = 0; index < layout.bindings(); ++index)
    bindings.push_back(e.binding(index).at(parameters[Layout::baseParameterOf(index)], 16));
}

Lanes Arguments::size(mlir::Value value, bool high) {
  if (auto constant = value.getDefiningOp<mlir::arith::ConstantIntOp>())
    return e.number(high ? constant.value() >> 32 : constant.value());
  return parameters[layout.parameterOf({value, high})];
}

Address Arguments::start(mlir::Value buffer) const { return bindings[layout.bindingOf(buffer)]; }

Lanes Arguments::pixelIndex(mlir::Value buffer, Lanes row, Lanes column) {
  return row * size(ir::bufferOf(buffer).getWidth()) + column;
}

Address Arguments::pixel(mlir::Value buffer, Lanes row, Lanes column) {
  return start(buffer).at(pixelIndex(buffer, row, column), ir::bufferOf(buffer).pixelBytes());
}

Address Arguments::pooled(llvm::ArrayRef<int64_t> values) {
  std::vector<int32_t> words(values.begin(), values.end());
  words.resize(llvm::alignTo(words.size(), 4));
  auto [entry, fresh] = places.try_emplace(words, int64_t(pool.size()));
  if (fresh)
    llvm::append_range(pool, words);
  return bindings.front() + 4 * entry->second;
}

Lanes Arguments::constants(llvm::ArrayRef<int64_t> values, Lanes first, int64_t count) {
  if (llvm::all_equal(values))
    return e.number(values.front());
  if (std::optional<int64_t> known = first.constant(); known && !sharesCode)
    return e.numbers(values.slice(*known, count));
  return e.load(pooled(values).at(first, 4), 32, count);
}

Lanes Arguments::constant(llvm::ArrayRef<int64_t> values, Lanes index) {
  if (llvm::all_equal(values))
    return e.number(values.front());
  return e.gather(pooled(values), index, 32);
}

Lanes Arguments::number(mlir::arith::ConstantIntOp constant) {
  if (!constant->hasAttr(attr::kPooled))
    return e.number(constant.value(), constant.getType().getIntOrFloatBitWidth());
  Address place = bindings.front() + 4 * int64_t(pool.size());
  pool.insert(pool.end(), {int32_t(constant.value()), 0, 0, 0});
  return e.load(place, 32);
}

Lanes Arguments::lookUp(ir::LookupOp lookup, Lanes index) {
  if (mlir::DenseI64ArrayAttr values = lookup.getValuesAttr())
    return constant(
        llvm::map_to_vector(values.asArrayRef(),
                            [&](int64_t value) { return lookup.getHigh() ? value >> 32 : value; }),
        index);
  Lanes offset = parameters[layout.parameterOf(lookup.getResourceAttr().getValue())];
  Lanes entry =
      e.gather(bindings[layout.listsBinding()].at(offset, 1), index, 8 * lookup.getElementBytes());
  return e.resize(lookup.getHigh() ? e.resize(entry, 64) >> 32 : entry, 32);
}

} // namespace waiops::lowering::cpu
