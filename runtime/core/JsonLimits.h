// A limit for JSON that is parsed into a tree, which takes some thirty times its text. Internal.
#pragma once

#include "runtime/core/Status.h"

namespace waiops {

/// Code::File, with a message that follows a subject, past 2^20 entries and members in all.
Status checkJsonValues(std::string_view text);

} // namespace waiops
