#include "dialect/import/onnx/Model.h"

#include <onnx/onnx_pb.h>

#include <charconv>
#include <filesystem>
#include <fstream>

namespace waiops::importer::onnx {
namespace {

namespace proto = ::onnx;
namespace fs = std::filesystem;

bool isWithin(const fs::path &file, const fs::path &folder) {
  std::error_code error;
  fs::path inside = fs::relative(file, folder, error);
  return !inside.empty() && *inside.begin() != "..";
}

std::string externalBytes(const proto::TensorProto &tensor, const fs::path &model) {
  std::error_code error;
  fs::path location, folder = model.has_parent_path() ? model.parent_path() : ".";
  uint64_t offset = 0, length = UINT64_MAX;
  for (const auto &entry : tensor.external_data()) {
    const std::string &text = entry.value();
    if (entry.key() == "location")
      location = fs::path(text).lexically_normal();
    else if (entry.key() == "offset" || entry.key() == "length")
      require(std::from_chars(text.data(), text.data() + text.size(),
                              entry.key() == "offset" ? offset : length)
                      .ec == std::errc(),
              "the external data of '", tensor.name(), "' has a bad ", entry.key());
  }
  // A hub's cache links both files to another folder.
  require(!location.empty() && location.is_relative() &&
              (isWithin(folder / location, folder) ||
               isWithin(folder / location, fs::canonical(model, error).parent_path())),
          "the external data of '", tensor.name(), "' must lie within the model's folder");
  uint64_t size = fs::file_size(folder / location, error);
  require(!error, "cannot read the external data '", location.string(), "': ", error.message());
  if (length == UINT64_MAX)
    length = size - std::min(offset, size);
  require(offset <= size && length <= size - offset, "the external data '", location.string(),
          "' is cut short");
  std::string bytes(length, '\0');
  std::ifstream file(folder / location, std::ios::binary);
  require(file.seekg(std::streamoff(offset)).read(bytes.data(), std::streamsize(length)).good(),
          "cannot read the external data '", location.string(), "'");
  return bytes;
}

/// The typed fields, as `raw_data` would have held them.
std::string typedBytes(const proto::TensorProto &tensor) {
  std::string bytes;
  auto append = [&](const auto &values, size_t width) {
    for (auto value : values)
      bytes.append(reinterpret_cast<const char *>(&value), width);
  };
  auto type = Type(tensor.data_type());
  bool twoBytes = type == Type::Uint16 || type == Type::Int16 || isReal(type);
  append(tensor.float_data(), 4);
  append(tensor.double_data(), 8);
  append(tensor.int64_data(), 8);
  append(tensor.uint64_data(), type == Type::Uint32 ? 4 : 8);
  append(tensor.int32_data(), type == Type::Int32 ? 4 : twoBytes ? 2 : 1);
  return bytes;
}

struct Parsed {
  std::shared_ptr<proto::ModelProto> file = std::make_shared<proto::ModelProto>();
  fs::path path;

  LazyConstant lazy(const proto::TensorProto &tensor) const {
    return [owner = *this, &tensor] {
      Constant constant{{tensor.dims().begin(), tensor.dims().end()}, {}, Type(tensor.data_type())};
      std::string bytes = tensor.data_location() == proto::TensorProto::EXTERNAL
                              ? externalBytes(tensor, owner.path)
                          : tensor.has_raw_data() ? tensor.raw_data()
                                                  : typedBytes(tensor);
      constant.data = decodeElements(bytes, constant.type, elementsOf(constant.dims));
      return constant;
    };
  }

  Attribute convert(const proto::AttributeProto &given) const {
    auto known = [](const Constant &constant) { return Attribute{"", [=] { return constant; }}; };
    switch (given.type()) {
    case proto::AttributeProto::FLOAT:
      return known({{}, {given.f()}});
    case proto::AttributeProto::INT:
      return known({{}, {double(given.i())}, Type::Int64});
    case proto::AttributeProto::FLOATS:
      return known({{given.floats_size()}, {given.floats().begin(), given.floats().end()}});
    case proto::AttributeProto::INTS:
      return known({{given.ints_size()}, {given.ints().begin(), given.ints().end()}, Type::Int64});
    case proto::AttributeProto::TENSOR:
      return {"", lazy(given.t())};
    default:
      return {given.s()};
    }
  }
};

bool isStandard(const std::string &domain) { return domain.empty() || domain == "ai.onnx"; }

} // namespace

Result<Model> parseModel(std::string_view bytes, const std::string &path) {
  Parsed parsed;
  parsed.path = path;
  google::protobuf::LogSilencer silence;
  if (bytes.size() > INT32_MAX || !parsed.file->ParseFromArray(bytes.data(), int(bytes.size())) ||
      parsed.file->graph().output().empty())
    return Failure{Code::Malformed, "it is not an ONNX model, or it is damaged"};

  Model model;
  for (const auto &opset : parsed.file->opset_import())
    if (isStandard(opset.domain()))
      model.opset = opset.version();
  const proto::GraphProto &graph = parsed.file->graph();
  for (const proto::TensorProto &tensor : graph.initializer())
    model.initialisers[tensor.name()] = parsed.lazy(tensor);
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
    Node node{given.name().empty() && given.output_size() > 0 ? given.output(0) : given.name(),
              (isStandard(given.domain()) ? "" : given.domain() + ".") + given.op_type(),
              {given.input().begin(), given.input().end()},
              {given.output().begin(), given.output().end()}};
    for (const proto::AttributeProto &attribute : given.attribute())
      node.attributes[attribute.name()] = parsed.convert(attribute);
    model.nodes.push_back(std::move(node));
  }
  return model;
}

} // namespace waiops::importer::onnx
