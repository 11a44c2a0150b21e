// A graph in its packed spelling, which starts with its header's length.
#include "dialect/graph/Safetensors.h"
#include "test/fuzz/GraphTrial.h"
#include "test/fuzz/Harness.h"
#include "test/fuzz/TextMutator.h"

namespace waiops::fuzz {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view file = asText({data, size});
  tryGraph(file);
  return isPacked(file) ? 0 : -1; // which keeps it out of the corpus
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  return mutateText(data, size, most, seed, 0);
}

} // namespace waiops::fuzz
