#include "conformance/SuiteFormat.h"

#include "conformance/Suite.h"
#include "runtime/core/Checksum.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <zstd.h>

namespace waiops::suite {
namespace {

using flatbuffers::Table;

/// The writer's matches reach back no further than this, and a streaming decoder allows no more.
constexpr size_t kWindowBytes = size_t{1} << 27;

/// The most that a compressed frame may stand for. Zstandard alone would allow 2 GiB in 70 kB.
constexpr uint64_t mostExpansion(uint64_t frameBytes) { return (64 << 20) + 256 * frameBytes; }

/// Decompresses a frame and keeps only its window, to learn whether it deserves more memory.
Status rehearse(std::span<const uint8_t> frame, uint64_t statedBytes) {
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::vector<uint32_t> block(ZSTD_BLOCKSIZE_MAX / sizeof(uint32_t));
  ZSTD_inBuffer input{frame.data(), frame.size()};
  for (uint64_t bytes = 0; context && bytes <= statedBytes; bytes += ZSTD_BLOCKSIZE_MAX) {
    ZSTD_outBuffer output{block.data(), ZSTD_BLOCKSIZE_MAX};
    size_t left = ZSTD_decompressStream(context.get(), &output, &input);
    if (left == 0 && bytes + output.pos == statedBytes && input.pos == input.size)
      return ok();
    if (left == 0 || ZSTD_isError(left) || output.pos < output.size)
      break;
    // The root is written last, so only its own offset, padding and vtable come before it.
    if (constexpr uint32_t kLastRoot = 64; bytes == 0 && (block[0] == 0 || block[0] > kLastRoot))
      return damaged("its structure is wrong");
  }
  return damaged("it cannot be decompressed");
}

/// A FlatBuffer may name one list from many places, and its verifier would read it for each. This
/// goes first, and adds up the lists' sizes. What it cannot reach is left for that to refuse.
class ListMeter {
public:
  explicit ListMeter(std::span<const uint8_t> contents)
      : contents(contents), verifier(contents.data(), contents.size(), kMostDepth, UINT32_MAX) {}

  bool findsOverlap() {
    if (uint32_t root = verifier.VerifyOffset(0))
      measure(reinterpret_cast<const Table *>(&contents[root]), &ListMeter::suite);
    return overlaps();
  }

  static constexpr int kMostDepth = 8;

private:
  using Fields = void (ListMeter::*)(const Table &);

  void suite(const Table &table) {
    for (auto field : {Suite::VT_TARGETS, Suite::VT_MODES, Suite::VT_PIECES})
      list<uint32_t>(table, field);
    tables(table, Suite::VT_ENTRIES, &ListMeter::entry);
  }
  void entry(const Table &table) {
    for (auto field : {Entry::VT_ID, Entry::VT_VECTOR})
      list<char>(table, field);
    for (auto field : {Entry::VT_SITES, Entry::VT_PROBLEMS})
      list<uint32_t>(table, field);
    tables(table, Entry::VT_BUILDS, &ListMeter::build);
  }
  void build(const Table &table) {
    for (auto field : {Build::VT_PIECES, Build::VT_FORMS})
      list<uint32_t>(table, field);
  }

  template <class T>
  const flatbuffers::Vector<T> *list(const Table &table, flatbuffers::voffset_t field) {
    if (!table.VerifyOffset(verifier, field))
      return nullptr;
    const auto *found = table.GetPointer<const flatbuffers::Vector<T> *>(field);
    if (!found || !verifier.VerifyVector(found))
      return nullptr;
    bytes += sizeof(uint32_t) + found->size() * sizeof(T);
    return found;
  }

  void tables(const Table &parent, flatbuffers::voffset_t field, Fields fields) {
    if (const auto *all = list<flatbuffers::Offset<Table>>(parent, field))
      for (uint32_t index = 0; index < all->size() && !overlaps(); ++index)
        measure(all->Get(index), fields);
  }

  void measure(const Table *table, Fields fields) {
    if (table->VerifyTableStart(verifier)) {
      (this->*fields)(*table);
      verifier.EndTable();
    }
  }

  bool overlaps() const { return bytes > contents.size(); }

  std::span<const uint8_t> contents;
  flatbuffers::Verifier verifier;
  uint64_t bytes = 0;
};

Status checkStructure(std::span<const uint8_t> contents) {
  if (ListMeter(contents).findsOverlap())
    return damaged("its lists overlap");
  constexpr size_t kLeastTableBytes = 8;
  flatbuffers::Verifier verifier(contents.data(), contents.size(), ListMeter::kMostDepth,
                                 contents.size() / kLeastTableBytes);
  return VerifySuiteBuffer(verifier) ? ok() : damaged("its structure is wrong");
}

} // namespace

Failure damaged(std::string_view how) {
  return {Code::File, joinText("the suite is damaged: ", how)};
}

Result<std::vector<uint8_t>> seal(std::span<const uint8_t> contents) {
  // Kernels of different vectors resemble each other, and lie far apart.
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 12);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
  std::vector<uint8_t> file(kMagic.begin(), kMagic.end());
  size_t start = file.size();
  file.resize(start + ZSTD_compressBound(contents.size()));
  size_t size = ZSTD_compress2(context.get(), &file[start], file.size() - start, contents.data(),
                               contents.size());
  if (ZSTD_isError(size))
    return Failure{Code::File,
                   std::string("cannot compress the suite: ") + ZSTD_getErrorName(size)};
  if (contents.size() > mostExpansion(size))
    return Failure{Code::File, "these vectors repeat too much for one suite; make several"};
  file.resize(start + size);
  appendChecksum(file);
  return file;
}

Result<std::shared_ptr<const uint8_t[]>> unseal(std::span<const uint8_t> file) {
  if (!conformance::looksLikeSuite(file))
    return Failure{Code::File,
                   "it is not a suite; `waiops-translate VECTORS --emit-bundle` makes one"};
  std::optional<std::span<const uint8_t>> payload = checkedPayload(file);
  if (!payload || payload->size() < kMagic.size())
    return damaged("its checksum is wrong");
  std::span<const uint8_t> frame = payload->subspan(kMagic.size());
  uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size >= FLATBUFFERS_MAX_BUFFER_SIZE || size > mostExpansion(frame.size()))
    return damaged("it states no possible size");
  if (size > kWindowBytes)
    WAIOPS_TRY(rehearse(frame, size));

  // Not zeroed, so that only what the frame really holds is ever touched.
  auto contents = std::make_unique_for_overwrite<uint8_t[]>(size);
  if (ZSTD_decompress(contents.get(), size, frame.data(), frame.size()) != size)
    return damaged("it cannot be decompressed");
  WAIOPS_TRY(checkStructure({contents.get(), size}));
  return std::shared_ptr<const uint8_t[]>(std::move(contents));
}

} // namespace waiops::suite

bool waiops::conformance::looksLikeSuite(std::span<const uint8_t> bytes) {
  return asText(bytes).starts_with(suite::kMagic);
}
