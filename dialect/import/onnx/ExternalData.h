// The files beside a model that hold its tensors. Internal.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace waiops::importer::onnx {

class ExternalData {
public:
  /// As the model spells them; an empty offset or length was not given.
  struct Place {
    std::string_view location, offset, length;
  };

  struct File {
    std::string path, fault; ///< One of them is empty.
    int64_t size = 0;
  };

  explicit ExternalData(const std::string &model);

  /// Only a regular file within the model's folder has a path.
  const File &find(std::string_view location);
  /// Of all the different files that have been found.
  int64_t totalBytes() const { return total; }
  std::vector<std::string> paths() const { return {counted.begin(), counted.end()}; }

  /// Throws an Objection unless the place holds just `count` bytes. Gives where they start.
  int64_t check(const Place &place, int64_t count);
  std::string read(const Place &place, int64_t count);

private:
  File resolve(std::string_view location) const;

  std::string folder, targetFolder;
  std::map<std::string, File, std::less<>> files;
  std::set<std::string> counted;
  int64_t total = 0;
};

} // namespace waiops::importer::onnx
