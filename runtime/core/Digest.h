// SHA-256, and the digest of a decode (SPEC §6). Internal.
#pragma once

#include "runtime/core/Tensor.h"

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct SHA256state_st;

namespace waiops {

class Sha256 {
public:
  Sha256();
  ~Sha256();

  void add(std::span<const uint8_t> bytes);
  void add(std::string_view text);
  /// The hash in lower-case hex. Nothing may be added afterwards.
  std::string finish();

private:
  std::unique_ptr<SHA256state_st> state;
};

std::string sha256(std::span<const uint8_t> bytes);

/// Takes each output in order: its shape, and then its elements in as many pieces as is convenient.
class Digest {
public:
  void addShape(const Shape &shape);
  void addElements(std::span<const int64_t> elements);
  std::string finish() { return hash.finish(); }

private:
  Sha256 hash;
};

std::string digestOf(std::span<const Tensor> outputs);

} // namespace waiops
