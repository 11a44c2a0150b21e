// Step 4 of loading (SPEC §5): each field is in its range. Internal.
#pragma once

#include "dialect/check/Listing.h"
#include "runtime/core/Status.h"

namespace waiops {

Status checkFieldRanges(const Listing &listing);

/// The parts of it that the IR's verifiers run on their own.
Status checkDeclarationRanges(const Listing &listing);
Status checkOperatorRanges(const ops::Operator &op);

/// The same for one entry of a list, which the reader need not then keep.
Status checkEntryRanges(const InputDeclaration &input);
Status checkEntryRanges(const ScalarDeclaration &scalar);
Status checkEntryRanges(const Node &node);
Status checkEntryRanges(const std::string &name);

/// The refusal of a word that is not among a field's choices.
Failure unknownWord(const ops::Field &field, std::string_view word);
/// Sets a field that is an ops::Word, and says whether `word` is one of its choices.
bool chooseWord(const ops::Field &field, std::string_view word);
/// The refusal of a list of fixed length.
Failure wrongLength(std::string_view name, size_t found, size_t wanted);

} // namespace waiops
