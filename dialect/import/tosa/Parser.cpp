#include "dialect/import/tosa/Reader.h"

#include <mlir/Dialect/Quant/IR/QuantTypes.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/Parser/Parser.h>

// Operations are read by name, so the dialects' classes will do without those of their operations.
#include <mlir/Dialect/Arith/IR/ArithOpsDialect.h.inc>
#include <mlir/Dialect/Func/IR/FuncOpsDialect.h.inc>
#include <mlir/Dialect/Tosa/IR/TosaOpsDialect.h.inc>

namespace waiops::importer {
namespace {

using onnx::Constant;
using onnx::Type;

/// Anything that is not an integer counts as Float, which the rules refuse.
Type typeOf(mlir::Type type) {
  if (auto shaped = mlir::dyn_cast<mlir::ShapedType>(type))
    type = shaped.getElementType();
  bool isUnsigned = type.isUnsignedInteger();
  if (auto quantised = mlir::dyn_cast<mlir::quant::QuantizedType>(type)) {
    isUnsigned = !quantised.isSigned();
    type = quantised.getStorageType();
  }
  if (!type.isInteger())
    return mlir::isa<mlir::FloatType>(type) ? Type::Float : Type::Int64; // an index, or a shape
  switch (type.getIntOrFloatBitWidth()) {
  case 1:
    return Type::Bool;
  case 4:
    return Type::Int4;
  case 8:
    return isUnsigned ? Type::Uint8 : Type::Int8;
  case 16:
    return isUnsigned ? Type::Uint16 : Type::Int16;
  case 32:
    return Type::Int32;
  default:
    return Type::Int64;
  }
}

bool isSigned(mlir::Type type) { return !type.isUnsignedInteger() && !type.isInteger(1); }

std::string printed(const auto &printable) {
  std::string text;
  llvm::raw_string_ostream(text) << printable;
  return text;
}

onnx::Attribute known(const Constant &constant) {
  return {"", [=] { return constant; }};
}

template <class T> onnx::Attribute listOf(llvm::ArrayRef<T> values) {
  return known({{int64_t(values.size())}, {values.begin(), values.end()}, Type::Int64});
}

onnx::Attribute convert(mlir::Attribute attribute) {
  if (auto integer = mlir::dyn_cast<mlir::IntegerAttr>(attribute))
    return known(
        {{}, {integer.getValue().roundToDouble(isSigned(integer.getType()))}, Type::Int64});
  if (auto list = mlir::dyn_cast<mlir::DenseI64ArrayAttr>(attribute))
    return listOf(list.asArrayRef());
  if (auto list = mlir::dyn_cast<mlir::DenseI32ArrayAttr>(attribute))
    return listOf(list.asArrayRef());
  if (auto dense = mlir::dyn_cast<mlir::DenseIntElementsAttr>(attribute);
      dense && dense.size() <= int64_t{1} << 30) {
    Constant constant{dense.getType().getShape().vec(), {}, typeOf(dense.getType())};
    for (const llvm::APInt &value : dense)
      constant.data.push_back(value.roundToDouble(isSigned(dense.getElementType())));
    return known(constant);
  }
  if (auto resource = mlir::dyn_cast<mlir::DenseResourceElementsAttr>(attribute)) {
    std::string bytes(resource.getData().begin(), resource.getData().end());
    return {
        "", [bytes, dims = resource.getType().getShape().vec(), type = typeOf(resource.getType())] {
          return Constant{dims, onnx::decodeElements(bytes, type, onnx::elementsOf(dims)), type};
        }};
  }
  return {printed(attribute)};
}

class Converter {
public:
  Result<onnx::Model> run(mlir::Block &body) {
    for (mlir::BlockArgument argument : body.getArguments()) {
      auto type = mlir::dyn_cast<mlir::RankedTensorType>(argument.getType());
      if (!type || typeOf(type) == Type::Float)
        return Failure{Code::Unsupported, joinText("argument ", argument.getArgNumber(), " is ",
                                                   printed(argument.getType()),
                                                   ", and must be a ranked tensor of integers")};
      onnx::Dims dims;
      for (int64_t dim : type.getShape())
        dims.push_back(std::max<int64_t>(dim, 0));
      names[argument] = joinText("input", argument.getArgNumber());
      model.inputs.push_back({names[argument], typeOf(type), dims});
    }
    for (mlir::Operation &op : body.without_terminator())
      add(op);
    for (mlir::Value result : body.back().getOperands()) {
      std::string name = joinText("output", model.outputs.size());
      model.nodes.push_back({name, "func.return", {names[result]}, {name}});
      model.outputs.push_back(name);
    }
    if (model.outputs.empty())
      return Failure{Code::Unsupported, "the function returns nothing"};
    return std::move(model);
  }

private:
  void add(mlir::Operation &op) {
    auto place = op.getLoc()->findInstanceOf<mlir::FileLineColLoc>();
    onnx::Node node{place ? joinText("line ", place.getLine())
                          : joinText("op ", model.nodes.size()),
                    op.getName().getStringRef().str()};
    for (mlir::Value operand : op.getOperands())
      node.in.push_back(names[operand]);
    for (mlir::OpResult result : op.getResults()) {
      names[result] = joinText("%", model.nodes.size(), "#", result.getResultNumber());
      node.out.push_back(names[result]);
      node.attributes["result_type"] = known({{}, {double(int(typeOf(result.getType())))}});
    }
    for (mlir::NamedAttribute attribute : op.getAttrDictionary())
      if (!op.getDiscardableAttr(attribute.getName()))
        node.attributes[attribute.getName().str()] = convert(attribute.getValue());
    model.nodes.push_back(std::move(node));
  }

  onnx::Model model;
  llvm::DenseMap<mlir::Value, std::string> names;
};

} // namespace

Result<onnx::Model> parseTosa(std::string_view bytes) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context
      .loadDialect<mlir::arith::ArithDialect, mlir::func::FuncDialect, mlir::tosa::TosaDialect>();
  std::string firstError;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &diagnostic) {
    if (firstError.empty() && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      firstError = printed(diagnostic.getLocation()) + ": " + diagnostic.str();
  });
  std::string terminated(bytes); // the lexer stops at a NUL
  auto module = mlir::parseSourceString<mlir::ModuleOp>(terminated, &context);
  if (!module)
    return Failure{Code::Malformed, "it is not valid MLIR: " + firstError};

  std::vector<mlir::Operation *> functions;
  for (mlir::Operation &op : module->getOps())
    if (op.getName().getStringRef() == "func.func" && !op.getRegion(0).empty())
      functions.push_back(&op);
  if (functions.size() > 1)
    std::erase_if(functions, [](mlir::Operation *function) {
      return mlir::SymbolTable::getSymbolName(function).getValue() != "main";
    });
  if (functions.empty() || !functions[0]->getRegion(0).hasOneBlock())
    return Failure{Code::Unsupported, "it must have one function, or one named main, of one block"};
  return Converter().run(functions[0]->getRegion(0).front());
}

} // namespace waiops::importer
