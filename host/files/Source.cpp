#include "host/files/Source.h"

#include "host/files/Text.h"

#include <algorithm>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

namespace waiops::host {
namespace {

std::shared_ptr<FILE> owned(FILE *file) {
  return file ? std::shared_ptr<FILE>(file, [](FILE *open) { std::fclose(open); }) : nullptr;
}

/// Null, with errno set, on failure.
std::shared_ptr<FILE> copyOf(FILE *pipe) {
  std::shared_ptr<FILE> copy = owned(std::tmpfile());
  std::vector<char> piece(size_t{1} << 16);
  while (copy && !std::feof(pipe)) {
    size_t count = std::fread(piece.data(), 1, piece.size(), pipe);
    if (std::ferror(pipe) || std::fwrite(piece.data(), 1, count, copy.get()) != count)
      return nullptr;
  }
  return copy && std::fflush(copy.get()) == 0 ? copy : nullptr;
}

std::string why(int error) { return std::generic_category().message(error); }

} // namespace

Result<Source> Source::open(const std::string &path) {
  auto cannot = [&](const std::string &cause) {
    return Failure{Code::File, joinText("cannot read ", inQuotes(path), ": ", cause)};
  };
  std::shared_ptr<FILE> file = owned(std::fopen(path.c_str(), "rbe"));
  struct stat about = {};
  if (!file || ::fstat(fileno(file.get()), &about) != 0)
    return cannot(why(errno));
  if (S_ISFIFO(about.st_mode)) {
    std::shared_ptr<FILE> copy = copyOf(file.get());
    if (!copy || ::fstat(fileno(copy.get()), &about) != 0)
      return cannot("a pipe goes through a temporary file: " + why(errno));
    file = copy;
  }
  if (!S_ISREG(about.st_mode))
    return cannot(S_ISDIR(about.st_mode) ? why(EISDIR) : "it is neither a file nor a pipe");
  return Source(file, about.st_size);
}

Status Source::read(uint64_t offset, std::span<std::byte> to) const {
  if (offset > length || to.size() > length - offset)
    return Failure{Code::File, "it ends early"};
  if (!file) {
    std::ranges::copy(std::as_bytes(std::span(memory.substr(offset, to.size()))), to.begin());
    return ok();
  }
  while (!to.empty()) {
    ssize_t count = ::pread(fileno(file.get()), to.data(), to.size(), offset);
    if (count < 0 && errno == EINTR)
      continue;
    if (count <= 0)
      return Failure{Code::File, count == 0 ? "it shrank while it was read" : why(errno)};
    to = to.subspan(count);
    offset += count;
  }
  return ok();
}

Result<std::string> Source::peek(uint64_t offset, size_t most) const {
  offset = std::min(offset, length);
  std::string bytes(std::min<uint64_t>(most, length - offset), '\0');
  WAIOPS_TRY(read(offset, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

} // namespace waiops::host
