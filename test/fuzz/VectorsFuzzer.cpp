// Conformance vectors: a file of lines, or a suite. Their graphs and bundles have targets of their
// own.
#include "conformance/Suite.h"
#include "conformance/SuiteFormat.h"
#include "test/fuzz/Harness.h"
#include "test/fuzz/TextMutator.h"

#include <zstd.h>

namespace waiops::fuzz {
namespace {

using namespace conformance;

constexpr size_t kFrameStart = suite::kMagic.size(), kChecksumBytes = 8;

void readLines(Input file) {
  std::string path = writeScratch("vectors.jsonl", file);
  Result<std::vector<VectorLine>> lines = readVectorLines({&path, 1});
  if (!accepted(lines))
    return;
  for (const VectorLine &line : *lines)
    if (Result<Vector> vector = line.parse(); accepted(vector))
      for (const Decode &decode : vector->decodes)
        for (const Tensor &input : decode.inputs)
          expect(std::ssize(input.data) == input.shape.elements(), "a tensor fills its shape");
}

void readSuite(Input file) {
  Result<Suite> opened = Suite::open(withRightChecksum(file));
  if (!accepted(opened))
    return;
  for (size_t target = 0; target < opened->targets.size(); ++target) {
    Cases cases = opened->cases(target, opened->modes);
    for (size_t index = 0; index < cases.ids.size(); ++index)
      if (Result<Case> made = cases.make(index); accepted(made))
        for (const Build &build : made->builds)
          if (!build.bundle)
            expect(!nameOf(build.bundle.failure().code).empty(), "a failure's code has a name");
  }
}

/// Changes a suite's contents, and not their compressed form. Gives 0 if it has none.
size_t mutateContents(uint8_t *data, size_t size, size_t most, unsigned seed) {
  constexpr size_t kWindow = 16, kTablesBytes = 2048;
  if (size <= kFrameStart + kChecksumBytes)
    return 0;
  Bytes contents(1 << 16);
  size_t length = ZSTD_decompress(contents.data(), contents.size(), data + kFrameStart,
                                  size - kFrameStart - kChecksumBytes);
  if (ZSTD_isError(length) || length < kWindow)
    return 0;
  // The tables come first, and then the bundles' pieces, which are only copied.
  size_t span = seed % 2 ? std::min(length, kTablesBytes) : length;
  LLVMFuzzerMutate(&contents[seed / 16 % (span - kWindow + 1)], kWindow, kWindow);
  Bytes frame(most - kFrameStart - kChecksumBytes);
  size_t frameBytes = ZSTD_compress(frame.data(), frame.size(), contents.data(), length, 1);
  if (ZSTD_isError(frameBytes))
    return 0;
  std::copy_n(frame.begin(), frameBytes, data + kFrameStart);
  return kFrameStart + frameBytes + kChecksumBytes;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  (looksLikeSuite({data, size}) ? readSuite : readLines)({data, size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  if (looksLikeSuite({data, size}) && seed % 16 > 1)
    if (size_t newSize = mutateContents(data, size, most, seed))
      return newSize;
  return mutateText(data, size, most, seed);
}

} // namespace waiops::fuzz
