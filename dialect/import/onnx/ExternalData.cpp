#include "dialect/import/onnx/ExternalData.h"

#include "dialect/import/onnx/Constant.h"
#include "host/files/Text.h"

#include <climits>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <sys/stat.h>

namespace waiops::importer::onnx {
namespace {

namespace fs = std::filesystem;

/// Of paths that hold no links.
bool isWithin(const fs::path &file, const fs::path &folder) {
  return !folder.empty() &&
         std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
             folder.end();
}

int64_t countOf(std::string_view text, const char *what, int64_t absent) {
  std::optional<int64_t> value = text.size() <= 32 ? host::parseInteger(text) : std::nullopt;
  require(text.empty() || value.value_or(-1) >= 0, "its external data has the ", what, " '",
          shown(text), "', which is no count of bytes");
  return value.value_or(absent);
}

} // namespace

ExternalData::ExternalData(const std::string &model) {
  std::error_code error;
  if (!fs::is_regular_file(model, error))
    return;
  folder = fs::canonical(fs::absolute(model, error).parent_path(), error);
  // A hub's cache links the model and its data to one other folder.
  targetFolder = fs::canonical(model, error).parent_path();
}

ExternalData::File ExternalData::resolve(std::string_view location) const {
  if (folder.empty() || location.empty() || location[0] == '/' ||
      location.find('\0') != std::string_view::npos ||
      joinText("/", location, "/").find("/../") != std::string::npos)
    return {"", "must lie within the model's folder"};
  // std::filesystem would look up each prefix of a location, which can have thousands. The fault is
  // the same for all of these, as whether a file outside exists is no business of the model's.
  std::string given = joinText(folder, "/", location);
  struct stat facts{};
  char file[PATH_MAX];
  if (stat(given.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode) ||
      !realpath(given.c_str(), file) || !(isWithin(file, folder) || isWithin(file, targetFolder)))
    return {"", "is not a file within the model's folder"};
  return {file, "", facts.st_size};
}

const ExternalData::File &ExternalData::find(std::string_view location) {
  location = location.substr(0, PATH_MAX + 1);
  if (auto found = files.find(location); found != files.end())
    return found->second;
  const File &file = files[std::string(location)] = resolve(location);
  if (counted.insert(file.path).second)
    total += std::min(file.size, int64_t{1} << 40);
  return file;
}

int64_t ExternalData::check(const Place &place, int64_t count) {
  const File &file = find(place.location);
  require(file.fault.empty(), "the external data '", shown(place.location), "' ", file.fault);
  int64_t offset = countOf(place.offset, "offset", 0);
  requireBytes(countOf(place.length, "length", count), count);
  require(offset <= file.size && count <= file.size - offset, "the external data '",
          shown(place.location), "' is cut short");
  return offset;
}

std::string ExternalData::read(const Place &place, int64_t count) {
  int64_t offset = check(place, count);
  std::string bytes(count, '\0');
  std::ifstream file(find(place.location).path, std::ios::binary);
  require(file.seekg(offset).read(bytes.data(), count).good(), "cannot read the external data '",
          shown(place.location), "'");
  return bytes;
}

} // namespace waiops::importer::onnx
