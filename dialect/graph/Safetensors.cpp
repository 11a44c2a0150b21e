#include "dialect/graph/Safetensors.h"

#include "dialect/check/Refusal.h"

namespace waiops {
namespace {

using json::Kind;

constexpr size_t kLengthBytes = 8, kAlignment = 8;
constexpr std::string_view kMetadataKey = "__metadata__";

struct ElementType {
  std::string_view name;
  int bytes;
  bool usable = false;
};

constexpr ElementType kElementTypes[] = {
    {"I8", 1, true},  {"U8", 1, true},  {"I16", 2, true}, {"U16", 2, true}, {"I32", 4, true},
    {"U32", 4, true}, {"I64", 8, true}, {"U64", 8},       {"BOOL", 1},      {"F8_E4M3", 1},
    {"F8_E5M2", 1},   {"F8_E8M0", 1},   {"F16", 2},       {"BF16", 2},      {"F32", 4},
    {"F64", 8},       {"C64", 8}};

template <class... Parts> Failure malformed(const Parts &...parts) {
  return loadRefusal(Code::Malformed, 1, parts...);
}

Result<std::vector<int64_t>> readSizes(json::Value entry, std::string_view key) {
  std::optional<json::Value> list = entry.find(key, Kind::Array);
  std::vector<int64_t> sizes;
  if (list) {
    sizes.reserve(list->size());
    list->forEachEntry([&](json::Value size) {
      if (size.kind() == Kind::Integer && size.integer() >= 0)
        sizes.push_back(size.integer());
    });
  }
  if (!list || sizes.size() != list->size())
    return malformed(key, " must be an array of sizes");
  return sizes;
}

bool shapeFills(std::span<const int64_t> shape, int64_t elementBytes, int64_t bytes) {
  if (std::ranges::count(shape, 0) > 0)
    return bytes == 0;
  int64_t product = elementBytes;
  for (int64_t side : shape)
    if (__builtin_mul_overflow(product, side, &product))
      return false;
  return product == bytes;
}

Result<StoredTensor> readTensor(json::Value entry, std::string_view data) {
  std::optional<json::Value> typeName = entry.find("dtype", Kind::String);
  if (!typeName)
    return malformed("dtype must be a string");
  WAIOPS_ASSIGN(std::vector<int64_t> shape, readSizes(entry, "shape"));
  WAIOPS_ASSIGN(std::vector<int64_t> offsets, readSizes(entry, "data_offsets"));
  if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] > std::ssize(data))
    return malformed("data_offsets must be a start and an end within the ", data.size(),
                     " bytes of data");

  StoredTensor tensor{data.substr(offsets[0], offsets[1] - offsets[0])};
  const auto *type = std::ranges::find(kElementTypes, typeName->text(), &ElementType::name);
  if (type == std::end(kElementTypes))
    return tensor; // of a size that cannot be checked, and no graph can name it
  if (!shapeFills(shape, type->bytes, std::ssize(tensor.bytes)))
    return malformed("it has ", tensor.bytes.size(), " bytes, which is not what its shape takes");
  tensor.elementBytes = type->usable ? type->bytes : 0;
  tensor.isSigned = type->name.starts_with('I');
  return tensor;
}

Status checkDisjoint(const StoredTensors &tensors) {
  std::vector<const StoredTensors::value_type *> order;
  for (const auto &entry : tensors)
    if (!entry.second.bytes.empty())
      order.push_back(&entry);
  std::ranges::sort(order, {}, [](auto *entry) { return entry->second.bytes.begin(); });
  for (size_t index = 1; index < order.size(); ++index)
    if (order[index - 1]->second.bytes.end() > order[index]->second.bytes.begin())
      return malformed("tensors ", quoteText(order[index - 1]->first), " and ",
                       quoteText(order[index]->first), " overlap");
  return ok();
}

Result<StoredTensors> readTensors(json::Value header, std::string_view data) {
  std::vector<std::pair<std::string_view, json::Value>> entries;
  header.forEachMember([&](std::string_view name, json::Value entry) {
    if (name != kMetadataKey)
      entries.emplace_back(name, entry);
  });
  StoredTensors tensors;
  for (auto [name, entry] : entries) {
    Result<StoredTensor> tensor = readTensor(entry, data);
    if (!tensor)
      return inContext("tensor " + quoteText(name), tensor.failure());
    tensors.emplace(name, *tensor);
  }
  WAIOPS_TRY(checkDisjoint(tensors));
  return tensors;
}

size_t paddingAfter(size_t bytes) { return (kAlignment - bytes % kAlignment) % kAlignment; }

} // namespace

bool isPacked(std::string_view bytes) {
  return bytes.size() >= kLengthBytes && bytes.substr(4, 4) == std::string_view("\0\0\0\0", 4);
}

Result<GraphFile> unpack(std::string_view bytes) {
  uint64_t headerBytes = 0;
  std::memcpy(&headerBytes, bytes.data(), kLengthBytes);
  bytes.remove_prefix(kLengthBytes);
  if (headerBytes > bytes.size())
    return malformed("the header has ", headerBytes, " bytes, and the file has room for ",
                     bytes.size());
  Result<json::Document> header = json::Document::parse(bytes.substr(0, headerBytes));
  if (!header)
    return inContext("the header", header.failure());

  std::optional<json::Value> metadata = header->root().find(kMetadataKey);
  std::optional<json::Value> text =
      metadata ? metadata->find("waiops", Kind::String) : std::nullopt;
  if (!text)
    return malformed("the header must hold the graph as the string __metadata__.waiops");
  // The graph comes first, because its nesting is checked before the container's syntax.
  WAIOPS_ASSIGN(json::Document graph, json::Document::parse(text->text()));
  WAIOPS_ASSIGN(StoredTensors tensors, readTensors(header->root(), bytes.substr(headerBytes)));
  return GraphFile{std::move(graph), std::move(tensors)};
}

PackedGraph pack(std::string_view graphJson, std::span<const NamedList> tensors) {
  std::string header =
      joinText("{\"", kMetadataKey, "\":{\"waiops\":", json::quote(graphJson), "}");
  size_t dataBytes = 0;
  auto declare = [&](std::string_view name, int elementBytes, size_t count) {
    size_t start = std::exchange(dataBytes, dataBytes + count * elementBytes);
    header +=
        joinText(",", json::quote(name), ":{\"dtype\":\"I", 8 * elementBytes, "\",\"shape\":[",
                 count, "],\"data_offsets\":[", start, ",", dataBytes, "]}");
    return start;
  };
  std::vector<size_t> starts;
  for (const auto &[name, list] : tensors) {
    starts.push_back(declare(name, list.elementBytes(), list.size()));
    // Other readers of safetensors allow no gaps, so the padding is a tensor too.
    if (size_t padding = paddingAfter(dataBytes))
      declare(name + ".padding", 1, padding);
  }
  header += "}";
  header.append(paddingAfter(header.size()), ' ');

  PackedGraph packed;
  uint64_t headerBytes = header.size();
  packed.bytes.assign(reinterpret_cast<const char *>(&headerBytes), kLengthBytes);
  packed.bytes += header;
  size_t dataStart = packed.bytes.size();
  packed.bytes.resize(dataStart + dataBytes);
  for (size_t index = 0; index < tensors.size(); ++index) {
    const ops::Constants &list = tensors[index].list;
    list.copyTo(packed.bytes.data() + dataStart + starts[index], list.elementBytes());
    if (!list.resource().empty())
      packed.offsetBytes.emplace(list.resource(), dataStart + starts[index]);
  }
  return packed;
}

} // namespace waiops
