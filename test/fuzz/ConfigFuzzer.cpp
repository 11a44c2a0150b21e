// The JSON that configures something: a verifier config, a target, or a table of tiles.
#include "conformance/verify/Verify.h"
#include "runtime/core/Target.h"
#include "runtime/core/TileTable.h"
#include "test/fuzz/Harness.h"
#include "test/fuzz/TextMutator.h"

namespace waiops::fuzz {
namespace {

/// Holds tensors of noise to the config's entry for "t", so that its numbers are also used.
void verifyWith(std::string_view config) {
  Result<verify::Requirement> wanted = verify::readRequirement(config, "t");
  if (!accepted(wanted))
    return;
  std::vector<int32_t> shape = wanted->shape.value_or(std::vector{2, 3});
  Bytes noise(1024), other(noise.size());
  Random random(std::hash<std::string_view>()(config));
  for (size_t at = 0; at < noise.size(); ++at)
    other[at] = (noise[at] = random()) ^ (at % 4 == 0);
  auto tensorOf = [&](Bytes &data, tosa_datatype_t type) {
    return tosa_tensor_t{"t", shape.data(), int32_t(shape.size()), type, data.data(), data.size()};
  };
  // As in TOSA's tests, a size that equals the count of elements would be taken to mean that.
  double elements = 1;
  for (int32_t size : shape)
    elements *= size;
  if (elements == double(noise.size()))
    return;
  for (tosa_datatype_t referenceType : {wanted->type->code, tosa_datatype_fp64_t}) {
    tosa_tensor_t reference = tensorOf(noise, referenceType);
    tosa_tensor_t result = tensorOf(other, wanted->type->code);
    accepted(verify::judge(&reference, &reference, &result, config));
  }
}

void readTarget(std::string_view text) {
  if (Result<Target> target = parseTarget(text); accepted(target)) {
    expect(valueOf(targetFromJson(toJson(*target))) == *target, "a target reads back the same");
    expect(missingFrom(*target, *target).empty(), "a target offers what it needs");
  }
}

void readTiles(std::string_view text) {
  if (Result<std::vector<TunedTile>> table = parseTileTable(text); accepted(table)) {
    expect(valueOf(parseTileTable(toJson(*table))) == *table, "a tile table reads back the same");
    for (const TunedTile &entry : *table)
      expect(tileIn(withTile("kernel", entry)) == entry, "a dispatch's name holds its tile");
  }
  tileIn(text);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (auto read : {verifyWith, readTarget, readTiles})
    read(asText({data, size}));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  return mutateText(data, size, most, seed);
}

} // namespace waiops::fuzz
