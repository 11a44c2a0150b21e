#include "conformance/Suite.h"
#include "conformance/SuiteFormat.h"
#include "runtime/core/Bundle_generated.h"
#include "runtime/core/Digest.h"

#include <set>
#include <unordered_map>

namespace waiops::conformance {
namespace {

using flatbuffers::Offset;

/// Where the parts begin and end that other bundles are likely to share.
std::set<size_t> cutsIn(std::span<const uint8_t> bytes) {
  std::set<size_t> cuts = {bytes.size()};
  auto around = [&]<class T>(const flatbuffers::Vector<T> *part) {
    if (!part)
      return;
    size_t start = part->Data() - bytes.data();
    cuts.insert({start, start + part->size() * sizeof(T)});
  };
  const fb::Bundle *bundle = fb::GetBundle(bytes.data());
  around(bundle->source());
  for (const fb::Variant *variant : *bundle->variants()) {
    around(variant->constants());
    if (variant->kernels())
      for (const fb::Kernel *kernel : *variant->kernels())
        around(kernel->code());
  }
  return cuts;
}

} // namespace

struct SuiteWriter::State {
  std::vector<Target> targets;
  std::vector<Mode> modes;
  flatbuffers::FlatBufferBuilder builder;
  std::vector<Offset<suite::Piece>> pieces;
  std::unordered_map<std::string, uint32_t> pieceByHash;
  std::vector<Offset<suite::Entry>> entries;

  Offset<flatbuffers::String> text(std::string_view value) {
    return builder.CreateSharedString(value.data(), value.size());
  }

  uint32_t addPiece(std::span<const uint8_t> bytes) {
    auto [known, isNew] = pieceByHash.try_emplace(sha256(bytes), pieces.size());
    if (isNew)
      pieces.push_back(
          suite::CreatePiece(builder, builder.CreateVector(bytes.data(), bytes.size())));
    return known->second;
  }

  Offset<suite::Problem> addProblem(const Problem &problem) {
    auto where = text(problem.where), message = text(problem.message);
    return suite::CreateProblem(builder, problem.error ? static_cast<uint8_t>(*problem.error) : 0,
                                where, message);
  }

  Offset<suite::Build> addBuild(const Build &build) {
    std::vector<uint32_t> parts;
    Offset<suite::Problem> failure;
    if (build.bundle) {
      size_t start = 0;
      for (size_t end : cutsIn(*build.bundle)) {
        parts.push_back(addPiece(std::span(*build.bundle).subspan(start, end - start)));
        start = end;
      }
    } else {
      const auto &[code, message, site] = build.bundle.failure();
      failure = addProblem({code, site, message});
    }
    std::vector<Offset<flatbuffers::String>> forms;
    for (const std::string &form : build.forms)
      forms.push_back(text(form));
    return suite::CreateBuildDirect(builder, build.target, std::string(nameOf(build.mode)).c_str(),
                                    &parts, failure, &forms, build.limbOperators);
  }
};

SuiteWriter::SuiteWriter(std::vector<Target> targets, std::vector<Mode> modes)
    : state(std::make_unique<State>()) {
  state->targets = std::move(targets);
  state->modes = std::move(modes);
}

SuiteWriter::~SuiteWriter() = default;

Status SuiteWriter::add(std::string_view line, const Case &prepared) {
  flatbuffers::FlatBufferBuilder &builder = state->builder;
  size_t mostBytes = builder.GetSize() + 2 * line.size();
  for (const Build &build : prepared.builds)
    mostBytes += build.bundle ? build.bundle->size() : 0;
  if (mostBytes > suite::kMostBytes)
    return Failure{Code::File, "these vectors are too many for one suite; make several"};

  std::vector<Offset<suite::Build>> builds;
  for (const Build &build : prepared.builds)
    builds.push_back(state->addBuild(build));
  std::vector<Offset<suite::Problem>> problems;
  for (const Problem &problem : prepared.problems)
    problems.push_back(state->addProblem(problem));
  std::vector<Offset<flatbuffers::String>> sites;
  for (const Decode &decode : prepared.vector.decodes)
    sites.push_back(state->text(decode.expected ? "" : decode.expected.failure().site));
  state->entries.push_back(suite::CreateEntryDirect(
      builder, prepared.vector.id.c_str(), std::string(line).c_str(), &sites, &problems, &builds));
  return ok();
}

Result<std::vector<uint8_t>> SuiteWriter::finish() {
  std::vector<Offset<flatbuffers::String>> targets, modes;
  for (const Target &target : state->targets)
    targets.push_back(state->text(toJson(target)));
  for (Mode mode : state->modes)
    modes.push_back(state->text(nameOf(mode)));
  flatbuffers::FlatBufferBuilder &builder = state->builder;
  builder.Finish(suite::CreateSuiteDirect(builder, suite::kVersion, &targets, &modes,
                                          &state->pieces, &state->entries));
  return suite::seal({builder.GetBufferPointer(), builder.GetSize()});
}

} // namespace waiops::conformance
