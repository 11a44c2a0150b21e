#include "conformance/Suite.h"
#include "conformance/SuiteFormat.h"
#include "runtime/core/Checksum.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <zstd.h>

#include <algorithm>

namespace waiops::conformance {
namespace {

Failure damaged(std::string_view how) {
  return {Code::File, joinText("the suite is damaged: ", how)};
}

struct Contents {
  std::shared_ptr<uint8_t[]> bytes;
  size_t size;
};

Result<Contents> unseal(std::span<const uint8_t> file) {
  if (!looksLikeSuite(file))
    return Failure{Code::File,
                   "it is not a suite; `waiops-translate VECTORS --emit-bundle` makes one"};
  std::optional<std::span<const uint8_t>> payload = checkedPayload(file);
  if (!payload || payload->size() < suite::kMagic.size())
    return damaged("its checksum is wrong");
  std::span<const uint8_t> frame = payload->subspan(suite::kMagic.size());
  uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size >= FLATBUFFERS_MAX_BUFFER_SIZE || size > suite::mostExpansion(frame.size()))
    return damaged("it states no possible size");
  // Not zeroed, so that only what the frame really holds is ever touched.
  Contents contents{std::make_unique_for_overwrite<uint8_t[]>(size), size};
  if (ZSTD_decompress(contents.bytes.get(), size, frame.data(), frame.size()) != size)
    return damaged("it cannot be decompressed");
  return contents;
}

bool refersWithin(const suite::Build &build, const suite::Suite &root) {
  size_t bytes = 0;
  for (uint32_t piece : *build.pieces()) {
    if (piece >= root.pieces()->size() || !root.pieces()->Get(piece)->bytes())
      return false;
    bytes += root.pieces()->Get(piece)->bytes()->size();
  }
  return bytes <= suite::kMostBytes && build.target() < root.targets()->size() &&
         modeNamed(build.mode()->string_view());
}

/// A FlatBuffer may name one list from many places, which would multiply the work of reading it.
bool listsOverlap(const suite::Suite &root, size_t size) {
  uint64_t bytes = 0;
  for (const flatbuffers::String *target : *root.targets())
    bytes += target->size();
  for (const suite::Entry *entry : *root.entries()) {
    bytes += entry->id()->size() + entry->vector()->size();
    for (const suite::Build *build : *entry->builds())
      bytes += sizeof(uint32_t) * build->pieces()->size();
  }
  return bytes > size;
}

Build readBuild(const suite::Build &stored, const suite::Suite &root) {
  Build build{.target = stored.target(),
              .mode = *modeNamed(stored.mode()->string_view()),
              .limbOperators = stored.limb_operators()};
  for (const flatbuffers::String *form : *stored.forms())
    build.forms.push_back(form->str());
  for (uint32_t piece : *stored.pieces()) {
    const flatbuffers::Vector<uint8_t> &bytes = *root.pieces()->Get(piece)->bytes();
    build.bundle->insert(build.bundle->end(), bytes.data(), bytes.data() + bytes.size());
  }
  if (const suite::Problem *failure = stored.failure())
    build.bundle = Failure{static_cast<Code>(failure->code()), failure->message()->str(),
                           failure->where()->str()};
  return build;
}

Result<Case> readCase(const suite::Suite &root, size_t index, size_t target,
                      const std::vector<Mode> &modes) {
  const suite::Entry &entry = *root.entries()->Get(index);
  Case result;
  VectorLine line{"the suite", static_cast<int64_t>(index) + 1, entry.vector()->str()};
  WAIOPS_ASSIGN(result.vector, line.parse());
  std::vector<std::string> sites;
  for (const flatbuffers::String *site : *entry.sites())
    sites.push_back(site->str());
  result.vector.expectSites(sites);
  for (const suite::Problem *problem : *entry.problems())
    result.problems.push_back(
        {problem->code() == 0 ? std::nullopt : std::optional(static_cast<Code>(problem->code())),
         problem->where()->str(), problem->message()->str()});
  for (const suite::Build *build : *entry.builds())
    if (build->target() == target &&
        std::ranges::count(modes, *modeNamed(build->mode()->string_view())) > 0)
      result.builds.push_back(readBuild(*build, root));
  return result;
}

} // namespace

bool looksLikeSuite(std::span<const uint8_t> bytes) {
  return asText(bytes).starts_with(suite::kMagic);
}

Result<Suite> Suite::open(std::span<const uint8_t> bytes) {
  WAIOPS_ASSIGN(Contents contents, unseal(bytes));
  constexpr int kMostDepth = 8;
  constexpr size_t kLeastTableBytes = 8;
  flatbuffers::Verifier verifier(contents.bytes.get(), contents.size, kMostDepth,
                                 contents.size / kLeastTableBytes);
  if (!suite::VerifySuiteBuffer(verifier))
    return damaged("its structure is wrong");
  const suite::Suite &root = *suite::GetSuite(contents.bytes.get());
  if (root.version() > suite::kVersion)
    return Failure{Code::File, joinText("the suite has version ", root.version(),
                                        ", and this program reads up to ", suite::kVersion)};

  if (listsOverlap(root, contents.size))
    return damaged("its lists overlap");

  Suite result;
  for (const flatbuffers::String *text : *root.targets()) {
    WAIOPS_ASSIGN(result.targets.emplace_back(), targetFromJson(text->string_view()));
  }
  for (const flatbuffers::String *name : *root.modes()) {
    std::optional<Mode> mode = modeNamed(name->string_view());
    if (!mode)
      return damaged("it has an unknown mode");
    result.modes.push_back(*mode);
  }
  for (const suite::Entry *entry : *root.entries())
    for (const suite::Build *build : *entry->builds())
      if (!refersWithin(*build, root))
        return damaged("a bundle refers to what is not there");
  result.contents = contents.bytes;
  return result;
}

Cases Suite::cases(size_t target, std::vector<Mode> wanted) const {
  Cases cases;
  for (const suite::Entry *entry : *suite::GetSuite(contents.get())->entries())
    cases.ids.push_back(entry->id()->str());
  cases.make = [contents = contents, target, wanted = std::move(wanted)](size_t index) {
    return readCase(*suite::GetSuite(contents.get()), index, target, wanted);
  };
  return cases;
}

} // namespace waiops::conformance
