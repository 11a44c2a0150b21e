// The inputs on which a network is calibrated and checked. Internal.
#pragma once

#include "dialect/import/real/Evaluate.h"
#include "dialect/import/real/Limits.h"
#include "host/files/Array.h"
#include "runtime/core/Status.h"

#include <map>

namespace waiops::importer {

struct SampleArray {
  std::vector<int64_t> dims;
  Reals data;
  /// Pictures in place of `data`: one, or some of a video's frames as Y, U and V. Each is (C, H,
  /// W).
  std::vector<host::Array> pictures;
  int depth = 8; ///< Of their samples, which stand for 0 to 1.
  bool isVideo = false;
};

struct SampleFile {
  std::map<std::string, SampleArray> arrays; ///< A file of one array has it under "".

  /// The array of that name, or else the only one.
  const SampleArray *find(const std::string &input) const;
};

struct SampleList {
  std::vector<std::string> files;
  size_t others = 0; ///< The folder's entries that are no samples.

  /// As many as calibration reads, evenly spread. A note says if any entry is left out.
  std::vector<std::string> chosen(std::vector<std::string> &notes) const;
};

/// The .png, .jpg, .y4m, .npy and .npz files of a folder, or the one file that `path` names.
Result<SampleList> listSamples(const std::string &path);
Result<SampleFile> readSampleFile(const std::string &path);

/// One sample for each item of the file's batch. Pictures are made to fit the network, and
/// `largest` unless that is empty.
Status appendSamples(const SampleFile &file, const Network &network,
                     const std::vector<Shape> &largest, const Limits &limits,
                     std::vector<Sample> &samples);

} // namespace waiops::importer
