// Bytes that are read a piece at a time, so that a large file is never held whole. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>

namespace waiops::host {

class Source {
public:
  /// The bytes must outlive it.
  explicit Source(std::string_view bytes) : memory(bytes), length(bytes.size()) {}
  /// A pipe is first copied to a temporary file.
  static Result<Source> open(const std::string &path);

  uint64_t size() const { return length; }
  /// Fills `to`, or fails.
  Status read(uint64_t offset, std::span<std::byte> to) const;
  /// As many bytes as there are from `offset`, up to `most`.
  Result<std::string> peek(uint64_t offset, size_t most) const;

private:
  Source(std::shared_ptr<FILE> file, uint64_t length) : file(std::move(file)), length(length) {}

  std::string_view memory;
  std::shared_ptr<FILE> file;
  uint64_t length;
};

} // namespace waiops::host
