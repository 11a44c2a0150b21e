#include "dialect/import/tosa/HexLists.h"
#include "dialect/import/tosa/Reader.h"
#include "dialect/import/tosa/Trial.h"

#include <llvm/Support/MemoryBufferRef.h>
#include <mlir/Bytecode/BytecodeReader.h>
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

/// Anything that is not one of TOSA's integers counts as Float, which the rules refuse.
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
  case 48:
  case 64:
    return Type::Int64;
  default:
    return Type::Float;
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

/// Attributes are decoded when a rule needs them, and their context lives until then.
struct Parsed {
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

using Owner = std::shared_ptr<Parsed>;

/// A shape that is too long stays so, but costs no more for it.
onnx::Dims dimsOf(mlir::ShapedType type) { return type.getShape().take_front(kMostRank + 1).vec(); }

template <class T> onnx::Attribute listOf(const Owner &owner, llvm::ArrayRef<T> values) {
  return {"", [owner, values] {
            onnx::Budget::list(std::ssize(values));
            return Constant{{std::ssize(values)}, {values.begin(), values.end()}, Type::Int64};
          }};
}

Constant decode(mlir::DenseIntElementsAttr dense) {
  Constant constant{dimsOf(dense.getType()), {}, typeOf(dense.getType())};
  int64_t count = onnx::elementsOf(constant.dims);
  if (!onnx::Budget::form(count) || count == 0)
    return constant;
  bool hasSign = isSigned(dense.getElementType());
  for (const llvm::APInt &value : dense) {
    constant.data.push_back(
        value.sextOrTrunc(std::min(value.getBitWidth(), 64U)).roundToDouble(hasSign));
    if (dense.isSplat())
      break;
  }
  constant.data.resize(count, constant.data[0]);
  return constant;
}

onnx::Attribute convert(const Owner &owner, mlir::Attribute attribute) {
  if (auto integer = mlir::dyn_cast<mlir::IntegerAttr>(attribute))
    return known(
        {{}, {integer.getValue().roundToDouble(isSigned(integer.getType()))}, Type::Int64});
  if (auto list = mlir::dyn_cast<mlir::DenseI64ArrayAttr>(attribute))
    return listOf(owner, list.asArrayRef());
  if (auto list = mlir::dyn_cast<mlir::DenseI32ArrayAttr>(attribute))
    return listOf(owner, list.asArrayRef());
  if (auto dense = mlir::dyn_cast<mlir::DenseIntElementsAttr>(attribute))
    return {"", [owner, dense] { return decode(dense); }};
  if (auto resource = mlir::dyn_cast<mlir::DenseResourceElementsAttr>(attribute))
    return {"", [owner, resource, data = resource.getData()] {
              std::string_view bytes(data.data(), data.size());
              onnx::Dims dims = dimsOf(resource.getType());
              Type type = typeOf(resource.getType());
              onnx::requireBytes(std::ssize(bytes), onnx::bytesOf(dims, type));
              return onnx::decodeConstant(dims, type, [=] { return bytes; });
            }};
  // Only TOSA's own words are wanted. Aliases can make other attributes print without end.
  return {mlir::isa<mlir::tosa::TosaDialect>(attribute.getDialect()) ? printed(attribute) : ""};
}

/// The line that a location comes to, if that is near its top.
std::optional<unsigned> lineOf(mlir::Location place) {
  for (int depth = 0; depth < 8; ++depth)
    if (auto point = mlir::dyn_cast<mlir::FileLineColLoc>(place))
      return point.getLine();
    else if (auto named = mlir::dyn_cast<mlir::NameLoc>(place))
      place = named.getChildLoc();
    else if (auto call = mlir::dyn_cast<mlir::CallSiteLoc>(place))
      place = call.getCallee();
    else if (auto fused = mlir::dyn_cast<mlir::FusedLoc>(place);
             fused && !fused.getLocations().empty())
      place = fused.getLocations()[0];
  return std::nullopt;
}

class Converter {
public:
  explicit Converter(Owner owner) : owner(std::move(owner)) {}

  Result<onnx::Model> run(mlir::Block &body) {
    int64_t operands = 0;
    for (mlir::Operation &op : body)
      operands += op.getNumOperands() + op.getNumResults();
    WAIOPS_TRY(onnx::checkCount(int64_t(body.getOperations().size()), kMostNodes, "operations"));
    WAIOPS_TRY(onnx::checkCount(operands, kMostOperands, "operands and results"));
    WAIOPS_TRY(onnx::checkCount(body.getNumArguments(), kMostPorts, "arguments"));
    WAIOPS_TRY(onnx::checkCount(body.back().getNumOperands(), kMostPorts, "results"));
    for (mlir::BlockArgument argument : body.getArguments()) {
      auto type = mlir::dyn_cast<mlir::RankedTensorType>(argument.getType());
      if (!type || typeOf(type) == Type::Float)
        return Failure{Code::Unsupported, joinText("argument ", argument.getArgNumber(),
                                                   " must be a ranked tensor of TOSA's integers")};
      onnx::Dims dims;
      for (int64_t dim : dimsOf(type))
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
    std::optional<unsigned> line = lineOf(op.getLoc());
    onnx::Node node{line ? joinText("line ", *line) : joinText("op ", model.nodes.size()),
                    op.getName().getStringRef().str()};
    for (mlir::Value operand : op.getOperands())
      node.in.push_back(names[operand]);
    for (mlir::OpResult result : op.getResults()) {
      names[result] = joinText("%", model.nodes.size(), "#", result.getResultNumber());
      node.out.push_back(names[result]);
      node.attributes["result_type"] = known({{}, {double(int(typeOf(result.getType())))}});
      if (auto type = mlir::dyn_cast<mlir::RankedTensorType>(result.getType()))
        node.attributes["result_shape"] = listOf(owner, type.getShape());
    }
    for (mlir::NamedAttribute attribute : op.getAttrDictionary())
      if (!op.getDiscardableAttr(attribute.getName()))
        node.attributes[attribute.getName().str()] = convert(owner, attribute.getValue());
    model.nodes.push_back(std::move(node));
  }

  Owner owner;
  onnx::Model model;
  llvm::DenseMap<mlir::Value, std::string> names;
};

Result<Owner> parse(const std::string &terminated) {
  auto parsed = std::make_shared<Parsed>();
  mlir::MLIRContext &context = parsed->context;
  context.printOpOnDiagnostic(false);
  context
      .loadDialect<mlir::arith::ArithDialect, mlir::func::FuncDialect, mlir::tosa::TosaDialect>();
  std::string firstError;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &diagnostic) {
    if (firstError.empty() && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      firstError = printed(diagnostic.getLocation()) + ": " + diagnostic.str();
  });
  parsed->module = mlir::parseSourceString<mlir::ModuleOp>(terminated, &context);
  if (!parsed->module)
    return Failure{Code::Malformed, "it is not valid MLIR: " + onnx::shown(firstError, 1000)};
  return parsed;
}

/// MLIR's parser recurses without limit, and believes the sizes that it reads.
Status tryParsing(const std::string &terminated, int64_t fileBytes) {
  int64_t mebibytes = fileBytes >> 20, share = mebibytes < 16 ? 1 : mebibytes / 4;
  TrialLimits limits{share * (int64_t{128} << 20), int64_t{1} << 20, share * 1500};
  WAIOPS_ASSIGN(bool ended, endsWithin(limits, [&] { (void)parse(terminated); }));
  if (ended)
    return ok();
  return Failure{Code::TooLarge,
                 joinText("MLIR cannot parse it within ", limits.memoryBytes >> 20, " MiB and ",
                          limits.cpuMilliseconds,
                          " ms: it is damaged, nests too deeply, or has too many parts")};
}

} // namespace

Result<onnx::Model> parseTosa(std::string_view bytes) {
  bool isBytecode = mlir::isBytecode({bytes, ""});
  // Either is a copy, as the lexer stops at a NUL.
  std::string terminated = isBytecode ? std::string(bytes) : withHexLists(bytes);
  WAIOPS_TRY(tryParsing(terminated, std::ssize(bytes)));
  WAIOPS_ASSIGN(Owner parsed, parse(terminated));
  std::vector<mlir::Operation *> functions;
  for (mlir::Operation &op : parsed->module->getOps())
    if (op.getName().getStringRef() == "func.func" && !op.getRegion(0).empty())
      functions.push_back(&op);
  if (functions.size() > 1)
    std::erase_if(functions, [](mlir::Operation *function) {
      return mlir::SymbolTable::getSymbolName(function).getValue() != "main";
    });
  if (functions.empty() || !functions[0]->getRegion(0).hasOneBlock())
    return Failure{Code::Unsupported, "it must have one function, or one named main, of one block"};
  WAIOPS_ASSIGN(onnx::Model model, Converter(parsed).run(functions[0]->getRegion(0).front()));
  model.storedBytes = std::ssize(bytes);
  return model;
}

} // namespace waiops::importer
