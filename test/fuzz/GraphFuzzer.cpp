// A graph in its text spelling; and MLIR text, as far as its screening.
#include "test/fuzz/GraphTrial.h"
#include "test/fuzz/Harness.h"
#include "test/fuzz/TextMutator.h"

namespace waiops::fuzz {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view text = asText({data, size});
  tryGraph(text);
  if (!text.starts_with('{'))
    screenMlir(text);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  return mutateText(data, size, most, seed);
}

} // namespace waiops::fuzz
