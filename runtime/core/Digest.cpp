#include "runtime/core/Digest.h"

#include <array>
#include <bit>

// The EVP interface would link megabytes of providers; the older one links only the hash.
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

namespace waiops {

static_assert(std::endian::native == std::endian::little,
              "digests and device buffers are taken straight from the host's memory");

Sha256::Sha256() : state(std::make_unique<SHA256_CTX>()) { SHA256_Init(state.get()); }
Sha256::~Sha256() = default;

void Sha256::add(std::span<const uint8_t> bytes) {
  SHA256_Update(state.get(), bytes.data(), bytes.size());
}

void Sha256::add(std::string_view text) { SHA256_Update(state.get(), text.data(), text.size()); }

std::string Sha256::finish() {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> hash;
  SHA256_Final(hash.data(), state.get());
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (uint8_t byte : hash) {
    hex += kDigits[byte >> 4];
    hex += kDigits[byte & 15];
  }
  return hex;
}

std::string sha256(std::span<const uint8_t> bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

void Digest::addShape(const Shape &shape) {
  addElements(std::array{shape.channels, shape.height, shape.width});
}

void Digest::addElements(std::span<const int64_t> elements) {
  hash.add(std::span(reinterpret_cast<const uint8_t *>(elements.data()), elements.size_bytes()));
}

std::string digestOf(std::span<const Tensor> outputs) {
  Digest digest;
  for (const Tensor &output : outputs) {
    digest.addShape(output.shape);
    digest.addElements(output.data);
  }
  return digest.finish();
}

} // namespace waiops
