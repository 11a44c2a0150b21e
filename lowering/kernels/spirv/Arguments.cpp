#include "lowering/kernels/spirv/Arguments.h"

#include "lowering/plan/Large.h"
#include "lowering/plan/Tiling.h"

namespace waiops::lowering::spirv {
namespace {

Emitter::Interface complete(Emitter::Interface interface, const Layout &layout,
                            Arguments::Pinned pinned) {
  interface.parameters = layout.parameters();
  interface.readOnly.assign(layout.bindings(), true);
  for (auto [index, written] : llvm::enumerate(layout.written))
    interface.readOnly[1 + index] = !written && !pinned(layout.buffers[index]);
  return interface;
}

} // namespace

Arguments::Arguments(ir::KernelOp kernel, Emitter::Interface interface, Pinned pinned)
    : layout(kernel), e(kernel.getContext(), complete(std::move(interface), layout, pinned)),
      sharesCode(isInLargeProgram(kernel)) {}

Word Arguments::size(mlir::Value value, bool high) {
  if (auto constant = value.getDefiningOp<mlir::arith::ConstantIntOp>())
    return e.word(high ? constant.value() >> 32 : constant.value());
  return e.parameter(layout.parameterOf({value, high}));
}

Word Arguments::load(mlir::Value buffer, Word index, int64_t words) {
  int binding = bindingOf(buffer);
  return e.load(binding, baseOf(binding, words) + index, words);
}

void Arguments::store(mlir::Value buffer, Word index, llvm::ArrayRef<Word> words) {
  int binding = bindingOf(buffer);
  Word at = baseOf(binding, int64_t(words.size())) + index;
  e.store(binding, at, e.vector(words));
}

void Arguments::raise(mlir::Value flag) {
  int binding = bindingOf(flag);
  e.atomicOr(binding, baseOf(binding, 1), e.word(1));
}

Words Arguments::constants(llvm::ArrayRef<int64_t> values, Word first, int64_t count) {
  std::optional<int64_t> known = sharesCode ? std::nullopt : first.constant();
  if (llvm::all_equal(values))
    known = 0;
  Words result;
  if (known) {
    for (int64_t i = 0; i < count; ++i)
      result.push_back(e.word(values[std::min<size_t>(*known + i, values.size() - 1)]));
    return result;
  }
  std::vector<int32_t> words(values.begin(), values.end());
  words.resize(roundUp(int64_t(words.size()), 4));
  auto [entry, fresh] = pooled.try_emplace(words, int64_t(pool.size()));
  if (fresh)
    llvm::append_range(pool, words);
  int64_t width = std::min<int64_t>(count, 4);
  Word start = baseOf(0, width) + first / width;
  for (int64_t i = 0; i < count; i += width)
    result.append(e.split(e.load(0, start + (entry->second + i) / width, width)));
  return result;
}

Word Arguments::number(mlir::arith::ConstantIntOp constant) {
  if (!constant->hasAttr(attr::kPooled))
    return e.number(constant.value(), constant.getType().getIntOrFloatBitWidth());
  auto [entry, fresh] = pooledNumbers.try_emplace(constant, int64_t(pool.size()));
  if (fresh)
    pool.insert(pool.end(), {int32_t(constant.value()), 0, 0, 0});
  return e.load(0, baseOf(0, 1) + entry->second, 1);
}

Word Arguments::lookUp(ir::LookupOp lookup, Word index) {
  if (mlir::DenseI64ArrayAttr values = lookup.getValuesAttr()) {
    if (auto table = staged.find(lookup); table != staged.end())
      return e.loadEntry(table->second.array, index) + table->second.offset;
    if (!lookup.getHigh())
      return constant(values, index);
    return constant(
        llvm::map_to_vector(values.asArrayRef(), [](int64_t value) { return value >> 32; }), index);
  }
  auto binding = int(layout.listsBinding());
  auto bytes = int64_t(lookup.getElementBytes());
  Word start = e.parameter(layout.parameterOf(lookup.getResourceAttr().getValue()));
  Word address = start + index * bytes + (lookup.getHigh() ? 4 : 0);
  Word word = e.load(binding, baseOf(binding, 1) + address / 4, 1);
  return e.bits(word, address % 4 * 8, 8 * std::min<int64_t>(bytes, 4), true);
}

void Arguments::stageTables(mlir::Region &region, Word thread, int64_t threads, bool hasBytes) {
  int64_t room = kTableBytes;
  llvm::DenseMap<mlir::Attribute, Table> tables;
  region.walk([&](ir::LookupOp lookup) {
    mlir::DenseI64ArrayAttr values = lookup.getValuesAttr();
    if (!values || lookup.getElementBytes() != 4 || tables.contains(values))
      return;
    // A byte table spreads over fewer banks' words, so more lanes are served at once.
    auto [lo, hi] = std::ranges::minmax(values.asArrayRef());
    bool bytes = hasBytes && recentre({lo, hi}).bytes == 1;
    int64_t size = roundUp(values.size() * (bytes ? 1 : 4), 16);
    if (size > room)
      return;
    room -= size;
    Table table{e.table(values.size(), bytes ? 8 : 32), bytes ? recentre({lo, hi}).offset : 0};
    e.loop(thread, e.word(values.size()), e.word(threads), [&](Word index) {
      e.storeEntry(table.array, index, constant(values, index) - table.offset);
    });
    tables[values] = table;
  });
  region.walk([&](ir::LookupOp lookup) {
    if (auto table = tables.find(lookup.getValuesAttr());
        table != tables.end() && !lookup.getHigh())
      staged[lookup] = table->second;
  });
}

} // namespace waiops::lowering::spirv
