// A library to preload, which makes the disk under $FAILING_FOLDER fail as $FAILING_WAY says:
// "read-only"; or, half way through a write, "full", "kill" or "stop".

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

std::string_view variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

bool fails(std::string_view path, std::string_view way) {
  return variable("FAILING_WAY") == way && path.starts_with(variable("FAILING_FOLDER"));
}

} // namespace

// The names are given to the linker alone, as the C library's headers declare them in other ways.
int openFile(const char *path, int flags, mode_t mode) __asm__("open");
ssize_t writeBytes(int file, const void *bytes, size_t count) __asm__("write");

int openFile(const char *path, int flags, mode_t mode) {
  if ((flags & O_ACCMODE) != O_RDONLY && fails(path, "read-only")) {
    errno = EROFS;
    return -1;
  }
  return int(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

ssize_t writeBytes(int file, const void *bytes, size_t count) {
  std::error_code ignored;
  std::string path =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored);
  if (!fails(path, "full") && !fails(path, "kill") && !fails(path, "stop"))
    return syscall(SYS_write, file, bytes, count);
  if (lseek(file, 0, SEEK_CUR) == 0)
    return syscall(SYS_write, file, bytes, (count + 1) / 2);
  if (fails(path, "full")) {
    errno = ENOSPC;
    return -1;
  }
  raise(fails(path, "kill") ? SIGKILL : SIGSTOP);
  return syscall(SYS_write, file, bytes, count);
}
