#include "conformance/Suite.h"
#include "conformance/SuiteFormat.h"
#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops::conformance {
namespace {

using suite::damaged;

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

Result<Suite> Suite::open(std::span<const uint8_t> bytes) {
  WAIOPS_ASSIGN(std::shared_ptr<const uint8_t[]> contents, suite::unseal(bytes));
  const suite::Suite &root = *suite::GetSuite(contents.get());
  if (root.version() > suite::kVersion)
    return Failure{Code::File, joinText("the suite has version ", root.version(),
                                        ", and this program reads up to ", suite::kVersion)};

  // What is read from these takes many times their text, which they may share.
  size_t textBytes = 0;
  for (const auto *list : {root.targets(), root.modes()})
    for (const flatbuffers::String *text : *list)
      textBytes += text->size();
  if (constexpr size_t kMostTextBytes = 1 << 20; textBytes > kMostTextBytes)
    return damaged("its targets and modes take more than 1 MiB");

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
  result.contents = std::move(contents);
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
