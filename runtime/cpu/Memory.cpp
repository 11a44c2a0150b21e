#include "runtime/cpu/Memory.h"

#include "runtime/core/Text.h"

#include <algorithm>
#include <system_error>

#include <sys/mman.h>

namespace waiops::cpu {

void Pages::Unmap::operator()(uint8_t *first) const { munmap(first, bytes); }

Result<Pages> Pages::allocate(uint64_t bytes) {
  constexpr uint64_t kHugePageBytes = 2 << 20;
  Pages pages;
  if (bytes == 0)
    return pages;
  void *first = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (first == MAP_FAILED)
    return Failure{Code::DeviceLimit, joinText("the host has no room for ", bytes, " more bytes")};
  // Only a hint. Tiles touch many rows, and so many small pages.
  if (bytes >= kHugePageBytes)
    madvise(first, bytes, MADV_HUGEPAGE);
  pages.start = {static_cast<uint8_t *>(first), Unmap{bytes}};
  return pages;
}

Result<Pages> Pages::mapCode(std::span<const uint8_t> code) {
  WAIOPS_ASSIGN(Pages pages, allocate(code.size()));
  std::ranges::copy(code, pages.data());
  auto *first = reinterpret_cast<char *>(pages.data());
  __builtin___clear_cache(first, first + code.size());
  if (mprotect(first, code.size(), PROT_READ | PROT_EXEC) != 0)
    return Failure{Code::NoDevice, "the system does not let this process run code that it loads: " +
                                       std::generic_category().message(errno)};
  return pages;
}

Status TensorMemory::write(std::span<const uint8_t> from) {
  std::ranges::copy(from, pages.data());
  return ok();
}

Status TensorMemory::read(std::span<uint8_t> to) const {
  std::copy_n(pages.data(), to.size(), to.begin());
  return ok();
}

} // namespace waiops::cpu
