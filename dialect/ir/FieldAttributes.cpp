#include "dialect/ir/FieldAttributes.h"

#include "dialect/check/FieldRanges.h"
#include "dialect/check/Refusal.h"
#include "dialect/ir/Dialect.h"

#include <mlir/IR/AsmState.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectResourceBlobManager.h>

namespace waiops::ir {
namespace {

mlir::Attribute resourceOf(mlir::Builder &builder, const ops::Constants &list,
                           const std::string &name) {
  int width = list.narrowestBytes();
  auto blob = mlir::HeapAsmResourceBlob::allocate(list.size() * width, alignof(int64_t));
  list.copyTo(blob.getMutableData().data(), width);
  auto type = mlir::RankedTensorType::get({list.size()}, builder.getIntegerType(8 * width));
  return mlir::DenseResourceElementsAttr::get(type, name, std::move(blob));
}

mlir::Attribute attributeOf(mlir::Builder &builder, const ops::Field &field,
                            llvm::StringRef resourcePrefix) {
  using mlir::Attribute;
  auto integer = [&](int64_t value) -> Attribute { return builder.getI64IntegerAttr(value); };
  auto scalar = [&](const ops::ScalarUse &use) -> Attribute {
    return ScalarRefAttr::get(builder.getContext(), use.index);
  };
  auto list = [&](ops::Constants *entries) -> Attribute {
    if (field.stored)
      return resourceOf(builder, *entries, joinText(resourcePrefix, field.name));
    std::vector<int64_t> wide(entries->size());
    entries->copyTo(reinterpret_cast<char *>(wide.data()), sizeof(int64_t));
    return builder.getDenseI64ArrayAttr(wide);
  };
  return std::visit(
      ops::Overloaded{[&](int64_t *value) { return integer(*value); },
                      [&](std::optional<int64_t> *value) { return integer(**value); },
                      [&](bool *value) -> Attribute { return builder.getBoolAttr(*value); },
                      [&](ops::Word word) -> Attribute {
                        return builder.getStringAttr(word.choices[*word.choice]);
                      },
                      [&](std::span<int64_t> tuple) -> Attribute {
                        return builder.getDenseI64ArrayAttr({tuple.data(), tuple.size()});
                      },
                      list,
                      [&](ops::IntegerOrScalar *either) {
                        return either->scalar ? scalar(*either->scalar) : integer(either->value);
                      },
                      [&](std::optional<ops::ScalarUse> *use) { return scalar(**use); }},
      field.slot);
}

/// Reads one field from an attribute whose kind ODS has checked.
struct FieldReader {
  mlir::Operation *op;
  const ops::Field &field;
  mlir::Attribute attribute;

  int64_t integer() const { return llvm::cast<mlir::IntegerAttr>(attribute).getInt(); }

  Status operator()(int64_t *value) const {
    *value = integer();
    return ok();
  }
  Status operator()(std::optional<int64_t> *value) const { return (*this)(&value->emplace()); }
  Status operator()(bool *value) const {
    *value = llvm::cast<mlir::BoolAttr>(attribute).getValue();
    return ok();
  }

  Status operator()(ops::Word) const {
    llvm::StringRef word = llvm::cast<mlir::StringAttr>(attribute);
    return chooseWord(field, word) ? ok() : unknownWord(field, word);
  }

  Status operator()(std::span<int64_t> tuple) const {
    llvm::ArrayRef<int64_t> entries = llvm::cast<mlir::DenseI64ArrayAttr>(attribute);
    if (entries.size() != tuple.size())
      return wrongLength(field.name, entries.size(), tuple.size());
    std::ranges::copy(entries, tuple.begin());
    return ok();
  }

  Status operator()(ops::Constants *list) const {
    if (auto array = llvm::dyn_cast<mlir::DenseI64ArrayAttr>(attribute)) {
      *list = ops::Constants(array.getRawData().data(), array.size(), sizeof(int64_t), {});
      return ok();
    }
    auto elements = llvm::cast<mlir::ElementsAttr>(attribute);
    int64_t count = elements.getNumElements();
    int width = int(elements.getElementType().getIntOrFloatBitWidth() / 8);
    if (count > ops::kMaxFileBytes / width)
      return loadRefusal(Code::TooLarge, 1, field.name, " has ", count,
                         " entries, which no graph file can hold");
    if (auto dense = llvm::dyn_cast<mlir::DenseElementsAttr>(attribute)) {
      const char *bytes = dense.getRawData().data();
      *list = dense.isSplat() ? ops::Constants::splat(bytes, count, width)
                              : ops::Constants(bytes, count, width, {});
      return ok();
    }
    auto resource = llvm::cast<mlir::DenseResourceElementsAttr>(attribute);
    llvm::ArrayRef<char> bytes = resource.getData();
    if (std::ssize(bytes) != count * width)
      return loadRefusal(Code::Malformed, 1, "the resource of ", field.name, " has ", bytes.size(),
                         " bytes, and must have ", count * width);
    *list = ops::Constants(bytes.data(), count, width, resource.getRawHandle().getKey());
    return ok();
  }

  Status operator()(ops::IntegerOrScalar *either) const {
    return llvm::isa<ScalarRefAttr>(attribute) ? (*this)(&either->scalar) : (*this)(&either->value);
  }

  Status operator()(std::optional<ops::ScalarUse> *use) const {
    unsigned index = llvm::cast<ScalarRefAttr>(attribute).getIndex();
    auto graph = op->getParentOfType<GraphOp>();
    mlir::ArrayAttr scalars = graph ? graph.getScalarsAttr() : nullptr;
    size_t count = scalars ? scalars.size() : 0;
    if (index >= count)
      return loadRefusal(Code::ModelMismatch, 6, field.name, " is scalar ", index,
                         ", and the graph has ", count, " scalars");
    auto scalar = llvm::cast<ScalarAttr>(scalars[index]);
    *use = ops::ScalarUse{scalar.getName().str(), int(index), {scalar.getLo(), scalar.getHi()}};
    return ok();
  }
};

} // namespace

llvm::SmallVector<mlir::NamedAttribute> attributesOf(mlir::MLIRContext &context,
                                                     const ops::Operator &rules,
                                                     llvm::StringRef resourcePrefix) {
  mlir::Builder builder(&context);
  llvm::SmallVector<mlir::NamedAttribute> attributes;
  for (const ops::Field &field : ops::writtenFieldsOf(rules))
    attributes.push_back(
        builder.getNamedAttr(field.name, attributeOf(builder, field, resourcePrefix)));
  return attributes;
}

Result<ops::Operator> readFields(mlir::Operation *op) {
  std::optional<ops::Operator> rules = ops::operatorNamed(op->getName().stripDialect());
  assert(rules && "every ODS operator has a struct in dialect/ops");
  for (const ops::Field &field : ops::fieldsOf(*rules))
    if (mlir::Attribute attribute = op->getAttr(field.name))
      WAIOPS_TRY(std::visit(FieldReader{op, field, attribute}, field.slot));
  return std::move(*rules);
}

} // namespace waiops::ir
