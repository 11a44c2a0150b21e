// The files that show a mismatch. Internal.
#pragma once

#include "conformance/compare/Comparison.h"
#include "host/files/StagedFiles.h"

namespace waiops::compare {

/// A new folder among the system's temporary files.
Result<std::string> makeTemporaryFolder();

/// Adds STEM.expected, STEM.actual and STEM.mask, each as .npy and .txt, and STEM.heat.png.
/// `name` heads the text.
Status stageDump(const Comparison &comparison, const std::string &name, const std::string &stem,
                 host::StagedFiles &files);

} // namespace waiops::compare
