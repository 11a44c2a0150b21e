#include "runtime/core/File.h"

#include "runtime/core/Interruption.h"
#include "runtime/core/Text.h"

#include <atomic>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <memory>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace waiops {
namespace {

constexpr std::string_view kTemporaryStart = ".waiops-", kTemporaryEnd = ".tmp";

Failure systemFailure(std::string_view verb, const std::string &path, int error) {
  return {Code::File,
          joinText("cannot ", verb, " '", path, "': ", std::generic_category().message(error))};
}

/// Writes everything and closes the file. Gives 0 or an errno.
int writeAndClose(int file, std::span<const uint8_t> bytes) {
  int error = 0;
  while (!bytes.empty() && error == 0) {
    ssize_t count = ::write(file, bytes.data(), bytes.size());
    if (count >= 0)
      bytes = bytes.subspan(count);
    else if (errno != EINTR)
      error = errno;
  }
  return ::close(file) != 0 && error == 0 ? errno : error;
}

int writeInPlace(const std::string &path, std::span<const uint8_t> bytes) {
  int file = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  return file < 0 ? errno : writeAndClose(file, bytes);
}

int writeAndRename(const std::filesystem::path &path, std::span<const uint8_t> bytes,
                   std::optional<mode_t> permissions) {
  // Writing past this limit would raise a signal that ends the process.
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur)
    return EFBIG;
  Uninterrupted hold;
  static std::atomic<uint64_t> serial;
  std::filesystem::path temporary;
  int file = -1;
  do {
    temporary =
        path.parent_path() / joinText(kTemporaryStart, ::getpid(), "-", serial++, kTemporaryEnd);
    file = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (file < 0 && errno == EEXIST);
  if (file < 0)
    return errno;
  if (permissions)
    ::fchmod(file, *permissions);
  // The lock says that the writer lives. It must outlast the close, which may report a full disk.
  ::flock(file, LOCK_EX);
  int lock = ::fcntl(file, F_DUPFD_CLOEXEC, 0);
  int error = writeAndClose(file, bytes);
  if (error == 0 && ::rename(temporary.c_str(), path.c_str()) != 0)
    error = errno;
  if (error != 0)
    ::unlink(temporary.c_str());
  if (lock >= 0)
    ::close(lock);
  return error;
}

} // namespace

Result<std::vector<uint8_t>> readFile(const std::string &path, uint64_t maxBytes) {
  int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return systemFailure("read", path, errno);
  auto close = [](const int *open) { ::close(*open); };
  std::unique_ptr<int, decltype(close)> closer(&file);

  struct stat about = {};
  uint64_t expected = ::fstat(file, &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : 0;
  std::vector<uint8_t> bytes;
  size_t size = 0;
  while (std::max<uint64_t>(size, expected) <= maxBytes) {
    // Some room past the expected size lets the read that finds the end need no growth.
    if (size == bytes.size())
      bytes.resize(std::max<uint64_t>(expected, 2 * size) + 4096);
    ssize_t count = ::read(file, bytes.data() + size, bytes.size() - size);
    if (count > 0) {
      size += count;
    } else if (count == 0) {
      bytes.resize(size);
      return bytes;
    } else if (errno != EINTR) {
      return systemFailure("read", path, errno);
    }
  }
  return Failure{Code::File,
                 joinText("cannot read '", path, "': it is longer than ", maxBytes, " bytes")};
}

Status writeFile(const std::string &path, std::span<const uint8_t> bytes) {
  struct stat about = {};
  int error = 0;
  if (::stat(path.c_str(), &about) != 0) {
    error = writeAndRename(path, bytes, std::nullopt);
  } else if (!S_ISREG(about.st_mode)) {
    error = writeInPlace(path, bytes);
  } else {
    std::error_code unresolved;
    std::filesystem::path real = std::filesystem::canonical(path, unresolved);
    error = unresolved ? unresolved.value() : writeAndRename(real, bytes, about.st_mode & 0777);
  }
  if (error != 0)
    return systemFailure("write", path, error);
  return ok();
}

Status writeFile(const std::string &path, std::string_view text) {
  return writeFile(path, asBytes(text));
}

Status replaceFile(const std::string &path, std::span<const uint8_t> bytes) {
  if (int error = writeAndRename(path, bytes, std::nullopt))
    return systemFailure("write", path, error);
  return ok();
}

void removeIfAbandoned(const std::string &path) {
  std::string name = std::filesystem::path(path).filename();
  if (!name.starts_with(kTemporaryStart) || !name.ends_with(kTemporaryEnd))
    return;
  int file = ::open(path.c_str(), O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0)
    return;
  // A writer locks before it writes, so an empty file that is new may still have one.
  constexpr time_t kSecondsToLock = 60;
  if (struct stat about = {};
      ::fstat(file, &about) == 0 &&
      (about.st_size > 0 || about.st_mtime + kSecondsToLock < ::time(nullptr)) &&
      ::flock(file, LOCK_EX | LOCK_NB) == 0)
    ::unlink(path.c_str());
  ::close(file);
}

} // namespace waiops
