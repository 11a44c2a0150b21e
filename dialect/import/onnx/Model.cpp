#include "dialect/import/onnx/Model.h"

#include "dialect/import/onnx/ExternalData.h"
#include "dialect/import/onnx/Outline.h"

#include <onnx/onnx_pb.h>

namespace waiops::importer::onnx {
namespace {

namespace proto = ::onnx;

bool isExternal(const proto::TensorProto &tensor) {
  return tensor.data_location() == proto::TensorProto::EXTERNAL;
}

ExternalData::Place placeOf(const proto::TensorProto &tensor) {
  ExternalData::Place place;
  Budget::list(tensor.external_data_size());
  for (const auto &entry : tensor.external_data())
    if (entry.key() == "location")
      place.location = entry.value();
    else if (entry.key() == "offset" || entry.key() == "length")
      (entry.key() == "offset" ? place.offset : place.length) = entry.value();
  return place;
}

/// Calls `visit(list, bytes for each of its values in raw_data)` for each of the typed fields.
void forTypedFields(const proto::TensorProto &tensor, const auto &visit) {
  auto type = Type(tensor.data_type());
  bool twoBytes = type == Type::Uint16 || type == Type::Int16 || isReal(type);
  visit(tensor.float_data(), 4);
  visit(tensor.double_data(), 8);
  visit(tensor.int64_data(), 8);
  visit(tensor.uint64_data(), type == Type::Uint32 ? 4 : 8);
  visit(tensor.int32_data(), type == Type::Int32 ? 4 : twoBytes ? 2 : 1);
}

/// Sizes are held to what the file has before anything is allocated for them.
Constant decode(const proto::TensorProto &tensor, ExternalData &external) {
  Dims dims(tensor.dims().begin(),
            tensor.dims().begin() + std::min<int64_t>(tensor.dims_size(), kMostRank + 1));
  auto type = Type(tensor.data_type());
  int64_t size = bytesOf(dims, type);
  std::string bytes;
  if (isExternal(tensor)) {
    ExternalData::Place place = placeOf(tensor);
    external.check(place, size);
    return decodeConstant(dims, type,
                          [&] { return std::string_view(bytes = external.read(place, size)); });
  }
  if (tensor.has_raw_data()) {
    requireBytes(std::ssize(tensor.raw_data()), size);
    return decodeConstant(dims, type, [&] { return std::string_view(tensor.raw_data()); });
  }
  int64_t typed = 0;
  forTypedFields(tensor,
                 [&](const auto &values, int64_t width) { typed += values.size() * width; });
  requireBytes(typed, size);
  return decodeConstant(dims, type, [&] {
    forTypedFields(tensor, [&](const auto &values, int64_t width) {
      for (auto value : values)
        bytes.append(reinterpret_cast<const char *>(&value), width);
    });
    return std::string_view(bytes);
  });
}

Constant listOf(const auto &values, Type type) {
  Constant list{{values.size()}, {}, type};
  if (Budget::form(values.size()))
    list.data.assign(values.begin(), values.end());
  return list;
}

struct Parsed {
  explicit Parsed(const std::string &path) : external(path) {}

  proto::ModelProto file;
  ExternalData external;
};

LazyConstant lazy(const std::shared_ptr<Parsed> &owner, const proto::TensorProto &tensor) {
  if (isExternal(tensor))
    owner->external.find(placeOf(tensor).location);
  return [owner, &tensor] { return decode(tensor, owner->external); };
}

Attribute convert(const std::shared_ptr<Parsed> &owner, const proto::AttributeProto &given) {
  switch (given.type()) {
  case proto::AttributeProto::FLOAT:
    return {"", [value = given.f()] { return Constant{{}, {value}}; }};
  case proto::AttributeProto::INT:
    return {"", [value = given.i()] { return Constant{{}, {double(value)}, Type::Int64}; }};
  case proto::AttributeProto::FLOATS:
    return {"", [owner, &given] { return listOf(given.floats(), Type::Float); }};
  case proto::AttributeProto::INTS:
    return {"", [owner, &given] { return listOf(given.ints(), Type::Int64); }};
  case proto::AttributeProto::TENSOR:
    return {"", lazy(owner, given.t())};
  default:
    return {shown(given.s())};
  }
}

bool isStandard(const std::string &domain) { return domain.empty() || domain == "ai.onnx"; }

} // namespace

std::vector<const Node *> Model::neededNodes() const {
  std::set<std::string_view> needed(outputs.begin(), outputs.end());
  std::vector<const Node *> found;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node)
    if (std::ranges::any_of(node->out,
                            [&](auto &name) { return !name.empty() && needed.contains(name); })) {
      needed.insert(node->in.begin(), node->in.end());
      found.push_back(&*node);
    }
  std::reverse(found.begin(), found.end());
  return found;
}

Status checkCount(int64_t count, int64_t most, std::string_view what) {
  if (count <= most)
    return ok();
  return Failure{Code::TooLarge, joinText("it has ", count, " ", what, ", and the most is ", most)};
}

Result<Model> parseModel(std::string_view bytes, const std::string &path) {
  Failure damaged{Code::Malformed, "it is not an ONNX model, or it is damaged"};
  if (bytes.size() > INT32_MAX)
    return damaged;
  WAIOPS_TRY(checkOutline(bytes, *proto::ModelProto::descriptor()));
  auto parsed = std::make_shared<Parsed>(path);
  google::protobuf::LogSilencer silence;
  if (!parsed->file.ParseFromArray(bytes.data(), int(bytes.size())) ||
      parsed->file.graph().output().empty())
    return damaged;
  const proto::GraphProto &graph = parsed->file.graph();
  int64_t operands = 0;
  for (const proto::NodeProto &node : graph.node())
    operands += node.input_size() + node.output_size();
  WAIOPS_TRY(checkCount(graph.node_size(), kMostNodes, "nodes"));
  WAIOPS_TRY(checkCount(graph.initializer_size(), kMostNodes, "initialisers"));
  WAIOPS_TRY(checkCount(operands, kMostOperands, "operands and results"));

  Model model;
  for (const auto &opset : parsed->file.opset_import())
    if (isStandard(opset.domain()))
      model.opset = opset.version();
  for (const proto::TensorProto &tensor : graph.initializer())
    model.initialisers[tensor.name()] = lazy(parsed, tensor);
  for (const proto::ValueInfoProto &input : graph.input()) {
    if (model.initialisers.contains(input.name()))
      continue;
    const auto &type = input.type().tensor_type();
    std::optional<Dims> dims = type.has_shape() ? std::optional(Dims()) : std::nullopt;
    for (const auto &dim : type.shape().dim())
      dims->push_back(std::max<int64_t>(dim.dim_value(), 0));
    model.inputs.push_back({input.name(), Type(type.elem_type()), dims});
  }
  for (const proto::ValueInfoProto &output : graph.output())
    model.outputs.push_back(output.name());
  for (const proto::NodeProto &given : graph.node()) {
    Node node{
        shown(given.name().empty() && given.output_size() > 0 ? given.output(0) : given.name()),
        shown((isStandard(given.domain()) ? "" : given.domain() + ".") + given.op_type()),
        {given.input().begin(), given.input().end()},
        {given.output().begin(), given.output().end()}};
    for (const proto::AttributeProto &attribute : given.attribute())
      node.attributes[attribute.name()] = convert(parsed, attribute);
    model.nodes.push_back(std::move(node));
  }
  model.storedBytes = std::ssize(bytes) + parsed->external.totalBytes();
  model.externalFiles = parsed->external.paths();
  return model;
}

} // namespace waiops::importer::onnx
