#include "host/files/Paths.h"

#include "host/files/Text.h"

#include <algorithm>
#include <filesystem>

namespace fs = std::filesystem;

namespace waiops::host {
namespace {

/// Pads each run of digits with zeros, so that comparing text compares numbers.
std::string sortKey(std::string_view name) {
  constexpr size_t kDigits = 20;
  std::string key;
  while (!name.empty()) {
    size_t digits = std::min(name.size(), name.find_first_not_of("0123456789"));
    if (digits > 0 && digits < kDigits)
      key.append(kDigits - digits, '0');
    size_t taken = std::max<size_t>(digits, 1);
    key += name.substr(0, taken);
    name.remove_prefix(taken);
  }
  return key;
}

} // namespace

Result<std::vector<std::string>> listFolder(const std::string &path) {
  std::vector<std::pair<std::string, std::string>> keyed;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error))
    if (std::string name = entry->path().filename(); !name.starts_with('.'))
      keyed.emplace_back(sortKey(name), entry->path());
  if (error)
    return Failure{Code::File, "cannot list " + inQuotes(path) + ": " + error.message()};
  std::ranges::sort(keyed);
  std::vector<std::string> paths;
  for (auto &[key, entry] : keyed)
    paths.push_back(std::move(entry));
  return paths;
}

bool isFolder(const std::string &path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::string extensionOf(const std::string &path) {
  std::string extension = fs::path(path).extension();
  for (char &letter : extension)
    letter = std::tolower(static_cast<unsigned char>(letter));
  return extension;
}

Failure inFile(const std::string &path, Failure failure) {
  failure.message = inQuotes(path) + ": " + failure.message;
  return failure;
}

} // namespace waiops::host
