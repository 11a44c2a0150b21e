#include "runtime/core/Bundle.h"

#include "runtime/core/Checksum.h"
#include "runtime/core/Digest.h"
#include "runtime/core/Text.h"

namespace waiops {
namespace {

/// Adds up what unpacking would copy. A FlatBuffer may name one list from many places, so a small
/// file could ask for terabytes; sealBundle() shares nothing, so its lists fit in its size.
class UnpackedSize {
public:
  explicit UnpackedSize(const fb::Bundle &bundle) { add(bundle); }
  uint64_t bytes = 0;
  /// FlatBuffers' verifier holds a list only to its length's alignment, and not its elements'.
  bool aligned = true;
  uint64_t tableBytes = 0; ///< An empty table is 8 bytes in the file, and up to 40 times that here.

private:
  template <class... Fields> void addAll(const Fields *...fields) {
    ((fields ? add(*fields) : void()), ...);
  }
  template <class T> void add(const flatbuffers::Vector<T> &list) {
    bytes += uint64_t{list.size()} * sizeof(std::remove_pointer_t<T>);
    auto address = reinterpret_cast<uintptr_t>(list.Data());
    aligned &= list.size() == 0 || address % alignof(std::remove_pointer_t<T>) == 0;
  }
  template <class T> void add(const flatbuffers::Vector<flatbuffers::Offset<T>> &tables) {
    if constexpr (std::is_same_v<T, flatbuffers::String>)
      tableBytes += uint64_t{tables.size()} * sizeof(std::string);
    else
      tableBytes += uint64_t{tables.size()} * sizeof(typename T::NativeTableType);
    for (const T *table : tables)
      add(*table);
  }
  template <class T>
    requires requires(const T &table) { table.name(); }
  void add(const T &named) {
    addAll(named.name());
  }
  void add(const fb::Buffer &) {}
  void add(const fb::Port &) {}
  void add(const fb::Condition &it) { addAll(it.site(), it.message()); }
  void add(const fb::ShapeTable &it) { addAll(it.expressions(), it.conditions()); }
  void add(const fb::RowTable &it) {
    addAll(it.heights(), it.length_scalars(), it.links(), it.names(), it.results());
  }
  void add(const fb::Kernel &it) { addAll(it.code()); }
  void add(const fb::Probe &it) { addAll(it.expected()); }
  void add(const fb::Dispatch &it) { addAll(it.name(), it.bindings(), it.parameters()); }
  void add(const fb::Signature &it) {
    addAll(it.inputs(), it.scalars(), it.outputs(), it.shapes(), it.meta(), it.rows());
  }
  void add(const fb::Variant &it) {
    addAll(it.name(), it.target(), it.probe(), it.expressions(), it.limits(), it.buffers(),
           it.constants(), it.kernels(), it.dispatches(), it.inputs(), it.outputs(),
           it.machine_code());
  }
  void add(const fb::KnownAnswer &it) { addAll(it.sides(), it.scalars()); }
  void add(const fb::Bundle &it) {
    addAll(it.source(), it.signature(), it.known_answer(), it.variants());
  }
};

Failure damaged(std::string_view what) {
  return {Code::File, joinText("the bundle is damaged: ", what)};
}

Result<fb::BundleT> unpack(std::span<const uint8_t> payload) {
  flatbuffers::Verifier::Options options;
  options.max_tables = payload.size() / sizeof(flatbuffers::soffset_t);
  flatbuffers::Verifier verifier(payload.data(), payload.size(), options);
  if (!fb::VerifyBundleBuffer(verifier))
    return damaged("its structure is broken");

  const fb::Bundle &root = *fb::GetBundle(payload.data());
  if (root.version() == 0)
    return damaged("it has no version");
  if (root.version() > kBundleVersion)
    return Failure{Code::File, joinText("the bundle has version ", root.version(),
                                        ", and this runtime reads up to ", kBundleVersion)};
  if (root.required_features() & ~kKnownBundleFeatures)
    return Failure{Code::File, "the bundle needs features of a newer runtime"};
  constexpr uint64_t kMostTableGrowth = 4;
  UnpackedSize size(root);
  if (size.bytes > payload.size() || size.tableBytes > kMostTableGrowth * payload.size())
    return damaged("its lists overlap");
  if (!size.aligned)
    return damaged("a list is not aligned");

  fb::BundleT bundle;
  root.UnPackTo(&bundle);
  WAIOPS_TRY(verifyBundle(bundle));
  return bundle;
}

} // namespace

std::vector<uint8_t> sealBundle(fb::BundleT &bundle) {
  bundle.version = kBundleVersion;
  bundle.source_hash = sha256(bundle.source);
  flatbuffers::FlatBufferBuilder builder(bundle.source.size() + (1 << 16));
  fb::FinishBundleBuffer(builder, fb::Bundle::Pack(builder, &bundle));
  std::vector<uint8_t> bytes;
  bytes.reserve(builder.GetSize() + sizeof(uint64_t));
  bytes.assign(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize());
  appendChecksum(bytes);
  return bytes;
}

bool looksLikeBundle(std::span<const uint8_t> bytes) {
  return bytes.size() >= 8 && fb::BundleBufferHasIdentifier(bytes.data());
}

Result<fb::BundleT> openBundle(std::span<const uint8_t> bytes) {
  if (!looksLikeBundle(bytes))
    return Failure{Code::File, "not a waiops bundle: it lacks the identifier WAIB"};
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return damaged("it is longer than the format's 2 GiB");
  auto payload = checkedPayload(bytes);
  if (!payload)
    return damaged("its checksum is wrong, as when a file is cut short or altered");
  // FlatBuffers reads scalars in place.
  if (reinterpret_cast<uintptr_t>(payload->data()) % alignof(uint64_t) != 0)
    return unpack(std::vector(payload->begin(), payload->end()));
  return unpack(*payload);
}

} // namespace waiops
