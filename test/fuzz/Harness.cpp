#include "test/fuzz/Harness.h"

#include "runtime/core/Checksum.h"
#include "runtime/core/Text.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace waiops::fuzz {

void expect(bool holds, std::string_view promise) {
  if (holds)
    return;
  std::fprintf(stderr, "broken promise: %.*s\n", int(promise.size()), promise.data());
  std::abort();
}

void checkFailure(const Failure &failure) {
  expect(failure.code != Code::Internal, failure.message);
  expect(!failure.message.empty(), "a failure says why");
}

Bytes withRightChecksum(Input file) {
  Bytes bytes(file.begin(), file.end() - std::min(file.size(), sizeof(uint64_t)));
  appendChecksum(bytes);
  bytes.shrink_to_fit(); // so that a read past the end is caught
  return bytes;
}

const std::string &scratchFolder() {
  static const std::string folder = [] {
    std::string pattern = std::filesystem::temp_directory_path() / "waiops-fuzz-XXXXXX";
    expect(mkdtemp(pattern.data()) != nullptr, "the scratch folder can be made");
    return pattern;
  }();
  return folder;
}

std::string writeScratch(std::string_view name, Input bytes) {
  std::string path = joinText(scratchFolder(), "/", name);
  // writeFile() would wait for the disk, and so does ext4 when a file is truncated and rewritten.
  std::remove(path.c_str());
  expect((std::ofstream(path, std::ios::binary) << asText(bytes) << std::flush).good(),
         "a scratch file can be written");
  return path;
}

} // namespace waiops::fuzz
