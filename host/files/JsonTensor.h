// A tensor of SPEC §7 as a file of its own. No tree of JSON values is built, since one takes a
// dozen times the file's size. Internal.
#pragma once

#include "host/files/Array.h"
#include "host/files/Sink.h"

namespace waiops::host {

/// An element past 64 signed bits is a FieldRange refusal with no site.
Result<Array> decodeJsonTensor(std::string_view file);
Status writeJsonTensor(const Array &array, const Sink &sink);

} // namespace waiops::host
