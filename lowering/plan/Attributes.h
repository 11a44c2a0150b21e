// Plans as they are kept in the IR. Internal.
#pragma once

#include "dialect/ir/KernelOps.h"
#include "lowering/plan/Blocking.h"
#include "lowering/plan/Tiling.h"

namespace waiops::lowering {

/// A struct with `fields(visit)` as a dictionary of integers and arrays.
template <class Plan> mlir::DictionaryAttr toAttribute(mlir::MLIRContext *context, Plan plan) {
  mlir::Builder builder(context);
  llvm::SmallVector<mlir::NamedAttribute> entries;
  plan.fields([&]<class Field>(llvm::StringRef name, Field &field) {
    if constexpr (std::is_same_v<Field, int64_t>)
      entries.emplace_back(name, builder.getI64IntegerAttr(field));
    else
      entries.emplace_back(name, builder.getDenseI64ArrayAttr(field));
  });
  return builder.getDictionaryAttr(entries);
}

template <class Plan> Plan fromAttribute(mlir::DictionaryAttr attribute) {
  Plan plan;
  plan.fields([&]<class Field>(llvm::StringRef name, Field &field) {
    if constexpr (std::is_same_v<Field, int64_t>) {
      if (auto number = attribute.getAs<mlir::IntegerAttr>(name))
        field = number.getInt();
    } else if (auto list = attribute.getAs<mlir::DenseI64ArrayAttr>(name)) {
      field = list.asArrayRef().vec();
    }
  });
  return plan;
}

/// The plan of a kernel with no contraction.
struct Spread {
  int64_t run = 1; ///< Adjacent columns that one thread makes.
  int64_t threads = 128;

  template <class Visitor> void fields(Visitor visit) {
    visit("run", run), visit("threads", threads);
  }
};

inline Columns columnsOf(ir::KernelOp kernel) {
  llvm::ArrayRef<int64_t> list = kernel.getColumns();
  return {list[0], list[1], list[2], list[3]};
}

inline Contraction contractionOf(ir::KernelOp kernel) {
  return fromAttribute<Contraction>(kernel.getContractionAttr());
}

inline Tiling tilingOf(ir::KernelOp kernel, const Machine &machine) {
  return {contractionOf(kernel), columnsOf(kernel), fromAttribute<Tile>(kernel.getPlanAttr()),
          machine};
}

inline Blocking blockingOf(ir::KernelOp kernel, const Machine &machine) {
  return {contractionOf(kernel), columnsOf(kernel), fromAttribute<Block>(kernel.getPlanAttr()),
          machine};
}

} // namespace waiops::lowering
