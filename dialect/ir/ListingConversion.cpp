#include "dialect/ir/ListingConversion.h"

#include "dialect/check/Refusal.h"
#include "dialect/ir/FieldAttributes.h"
#include "dialect/ir/Rules.h"

#include <llvm/ADT/StringSet.h>
#include <mlir/IR/Builders.h>

namespace waiops::ir {
namespace {

TensorType typeOf(mlir::MLIRContext *context, const ListedTensor &tensor) {
  return TensorType::get(context, tensor.channels, tensor.bounds);
}

InputAttr attributeOf(mlir::Builder &builder, const InputDeclaration &input) {
  StateAttr state;
  if (input.state)
    state = StateAttr::get(builder.getContext(), builder.getStringAttr(input.state->like),
                           input.state->scaleNumerator, input.state->scaleDenominator,
                           input.state->init);
  return InputAttr::get(builder.getContext(), builder.getStringAttr(input.name), input.maxHeight,
                        input.maxWidth, state);
}

GraphOp buildFrame(mlir::OpBuilder &builder, const Listing &listing) {
  llvm::SmallVector<mlir::Attribute> inputs, scalars;
  for (const InputDeclaration &input : listing.inputs)
    inputs.push_back(attributeOf(builder, input));
  for (const ScalarDeclaration &scalar : listing.scalars)
    scalars.push_back(ScalarAttr::get(builder.getContext(), builder.getStringAttr(scalar.name),
                                      scalar.range.lo, scalar.range.hi));
  bool defaultCap = listing.maxElements == ops::kDefaultMaxElements;
  return GraphOp::create(builder, builder.getUnknownLoc(), builder.getArrayAttr(inputs),
                         scalars.empty() ? nullptr : builder.getArrayAttr(scalars),
                         defaultCap ? nullptr : builder.getI64IntegerAttr(listing.maxElements),
                         listing.meta.empty() ? nullptr : builder.getStringAttr(listing.meta));
}

llvm::SmallVector<mlir::Value> pick(llvm::ArrayRef<mlir::Value> values,
                                    llvm::ArrayRef<int> numbers) {
  return llvm::map_to_vector(numbers, [&](int number) { return values[number]; });
}

/// Numbers a graph's values in order, as a listing's tensors.
class TensorReader {
public:
  TensorReader(GraphOp graph, Listing &listing) : listing(listing) {
    for (const InputDeclaration &input : listing.inputs)
      taken.insert(input.name);
    for (mlir::Operation &op : *graph.getBody())
      if (auto names = op.getAttrOfType<mlir::ArrayAttr>(kNamesAttr); names && isOperator(&op))
        taken.insert_range(names.getAsValueRange<mlir::StringAttr>());
  }

  void define(mlir::Value value, std::string name) {
    auto type = llvm::cast<TensorType>(value.getType());
    numbers[value] = int(listing.tensors.size());
    listing.tensors.push_back({std::move(name), type.getChannels(), type.getBounds().vec()});
  }

  void read(mlir::Operation &op) {
    Node &node = listing.nodes.emplace_back(Node{rulesOf(&op)});
    for (mlir::Value operand : op.getOperands()) // `in` stays empty, as the reader leaves it
      node.operands.push_back(numbers.at(operand));
    node.firstResult = int(listing.tensors.size());
    auto names = op.getAttrOfType<mlir::ArrayAttr>(kNamesAttr);
    for (auto [index, result] : llvm::enumerate(op.getResults())) {
      node.out.push_back(names ? llvm::cast<mlir::StringAttr>(names[index]).str() : freshName());
      define(result, node.out.back());
    }
  }

  void resolve(mlir::ValueRange values, std::vector<int> &tensors,
               std::vector<std::string> &names) {
    for (mlir::Value value : values) {
      tensors.push_back(numbers.at(value));
      names.push_back(listing.tensors[tensors.back()].name);
    }
  }

private:
  std::string freshName() {
    while (!taken.insert(joinText("t", fresh)).second)
      ++fresh;
    return joinText("t", fresh);
  }

  Listing &listing;
  llvm::DenseMap<mlir::Value, int> numbers;
  llvm::StringSet<> taken;
  int fresh = 0;
};

void linkStates(Listing &listing, std::span<const std::string> nextNames) {
  llvm::StringMap<int> inputNumbers;
  for (auto [number, input] : llvm::enumerate(listing.inputs)) {
    inputNumbers[input.name] = int(number);
    if (input.state) {
      input.state->next = nextNames[listing.likeInputs.size()];
      listing.likeInputs.push_back(inputNumbers.at(input.state->like));
    }
  }
}

} // namespace

mlir::OwningOpRef<mlir::ModuleOp> buildModule(mlir::MLIRContext &context, const Listing &listing) {
  context.loadDialect<WaiopsDialect>();
  mlir::OpBuilder builder(&context);
  mlir::Location location = builder.getUnknownLoc();
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(location);
  builder.setInsertionPointToEnd(module->getBody());
  GraphOp graph = buildFrame(builder, listing);
  mlir::Block *body = builder.createBlock(&graph.getBodyRegion());

  llvm::SmallVector<mlir::Value> values;
  for (size_t input = 0; input < listing.inputs.size(); ++input)
    values.push_back(body->addArgument(typeOf(&context, listing.tensors[input]), location));
  for (auto [index, node] : llvm::enumerate(listing.nodes)) {
    mlir::OperationState state(location, joinText("waiops.", nameOf(node.op)));
    state.addOperands(pick(values, node.operands));
    state.types.append(node.out.size(), typeOf(&context, listing.tensors[node.firstResult]));
    state.addAttributes(attributesOf(context, node.op, joinText("op", index, "_")));
    state.addAttribute(kNamesAttr,
                       builder.getStrArrayAttr(llvm::to_vector_of<llvm::StringRef>(node.out)));
    llvm::append_range(values, builder.create(state)->getResults());
  }
  OutputOp::create(builder, location, pick(values, listing.outputTensors),
                   pick(values, listing.nextTensors));
  recordCertificate(graph, listing);
  return module;
}

void recordCertificate(GraphOp graph, const Listing &listing) {
  mlir::Builder builder(graph);
  int64_t index = 0;
  for (mlir::Operation &op : graph.getBody()->without_terminator()) {
    const Node &node = listing.nodes[index];
    for (mlir::Value result : op.getResults())
      result.setType(typeOf(graph.getContext(), listing.tensors[node.firstResult]));
    if (ops::statisticsOf(node.op) > 0)
      op.setAttr(kPositionsAttr, builder.getI64IntegerAttr(ops::positionsOf(node.op)));
    if (!indexOf(&op))
      op.setAttr(kIndexAttr, builder.getI64IntegerAttr(index));
    ++index;
  }
}

Listing declarationsOf(GraphOp graph) {
  Listing listing;
  if (mlir::IntegerAttr cap = graph.getMaxElemsAttr())
    listing.maxElements = cap.getInt();
  listing.meta = graph.getMeta().value_or("");

  for (auto [input, argument] : llvm::zip_equal(graph.getInputs().getAsRange<InputAttr>(),
                                                graph.getBody()->getArguments())) {
    auto type = llvm::cast<TensorType>(argument.getType());
    InputDeclaration declared{input.getName().str(), type.getChannels(), type.getBounds().front(),
                              input.getMaxH(), input.getMaxW()};
    if (StateAttr state = input.getState())
      declared.state = {declared.name, state.getLike().str(), state.getNumerator(),
                        state.getDenominator(), state.getInit()};
    listing.inputs.push_back(std::move(declared));
  }
  if (mlir::ArrayAttr scalars = graph.getScalarsAttr())
    for (auto scalar : scalars.getAsRange<ScalarAttr>())
      listing.scalars.push_back({scalar.getName().str(), {scalar.getLo(), scalar.getHi()}});
  return listing;
}

Result<Listing> listingOf(GraphOp graph) {
  Listing listing = declarationsOf(graph);
  listing.nodes.reserve(graph.getBody()->getOperations().size());
  TensorReader reader(graph, listing);
  for (auto [input, argument] : llvm::zip_equal(listing.inputs, graph.getBody()->getArguments()))
    reader.define(argument, input.name);
  for (mlir::Operation &op : graph.getBody()->without_terminator()) {
    if (!isOperator(&op))
      return loadRefusal(Code::Unsupported, 3, quoteText(op.getName().getStringRef()),
                         " is not an operator of the specification");
    reader.read(op);
  }
  OutputOp output = graph.getOutputOp();
  reader.resolve(output.getOutputs(), listing.outputTensors, listing.outputs);
  std::vector<std::string> nextNames;
  reader.resolve(output.getNext(), listing.nextTensors, nextNames);
  linkStates(listing, nextNames);
  return listing;
}

} // namespace waiops::ir
