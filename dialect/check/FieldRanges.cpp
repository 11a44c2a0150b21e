#include "dialect/check/FieldRanges.h"

#include "dialect/check/Refusal.h"

namespace waiops {
namespace {

class Ranges : public ops::Requirements {
public:
  void integer(std::string_view name, int64_t value, Interval range) {
    require(range.contains(value), name, " has ", value, ", and must be in ", range.lo, "..",
            range.hi);
  }

  void name(std::string_view text) {
    require(ops::kNameBytesRange.contains(int64_t(text.size())), "a name has ", text.size(),
            " bytes, and must have ", ops::kNameBytesRange.lo, "..", ops::kNameBytesRange.hi);
  }

  void names(std::span<const std::string> all) {
    for (const std::string &text : all)
      name(text);
  }

  void ordered(Interval range) {
    require(range.lo <= range.hi, "lo is ", range.lo, ", and must be at most hi, which is ",
            range.hi);
  }

  void list(const ops::Field &field, const ops::Constants &entries) {
    if (!entries.given())
      return;
    require(field.length.contains(entries.size()), field.name, " has ", entries.size(),
            " entries, and must have ", field.length.lo, "..", field.length.hi);
    if (field.range != ops::kAnyInteger)
      for (int64_t index = 0; index < entries.size(); ++index)
        integer(field.name, entries[index], field.range);
  }

  void field(const ops::Field &field) {
    auto check = [&](int64_t value) { integer(field.name, value, field.range); };
    std::visit(
        ops::Overloaded{[&](int64_t *value) { check(*value); },
                        [&](std::optional<int64_t> *value) { check(**value); },
                        [&](std::span<int64_t> tuple) { std::ranges::for_each(tuple, check); },
                        [&](ops::Constants *entries) { list(field, *entries); },
                        [&](ops::IntegerOrScalar *either) {
                          either->scalar ? name(either->scalar->name) : check(either->value);
                        },
                        [&](std::optional<ops::ScalarUse> *scalar) { name((*scalar)->name); },
                        [](bool *) {}, [](ops::Word) {}},
        field.slot);
  }

  Status verdict() const {
    if (fault())
      return loadRefusal(Code::FieldRange, 4, *fault());
    return ok();
  }
};

} // namespace

Status checkEntryRanges(const InputDeclaration &input) {
  Ranges ranges;
  ranges.name(input.name);
  ranges.integer("channels", input.channels, ops::kChannelsRange);
  ranges.ordered(input.range);
  ranges.integer("max_h", input.maxHeight.value_or(1), ops::kSideRange);
  ranges.integer("max_w", input.maxWidth.value_or(1), ops::kSideRange);
  if (input.state) {
    ranges.name(input.state->next);
    ranges.name(input.state->like);
    ranges.integer("scale", input.state->scaleNumerator, ops::kStateScaleRange);
    ranges.integer("scale", input.state->scaleDenominator, ops::kStateScaleRange);
  }
  return ranges.verdict();
}

Status checkEntryRanges(const ScalarDeclaration &scalar) {
  Ranges ranges;
  ranges.name(scalar.name);
  ranges.ordered(scalar.range);
  return ranges.verdict();
}

Status checkEntryRanges(const Node &node) {
  Ranges ranges;
  ranges.names(node.in);
  ranges.names(node.out);
  WAIOPS_TRY(ranges.verdict());
  return checkOperatorRanges(node.op);
}

Status checkEntryRanges(const std::string &name) {
  Ranges ranges;
  ranges.name(name);
  return ranges.verdict();
}

Status checkOperatorRanges(const ops::Operator &op) {
  Ranges ranges;
  for (const ops::Field &field : ops::writtenFieldsOf(op))
    ranges.field(field);
  if (!ranges.fault())
    ops::checkFields(op, ranges);
  return ranges.verdict();
}

Status checkDeclarationRanges(const Listing &listing) {
  Ranges ranges;
  ranges.integer("max_elems", listing.maxElements, ops::kMaxElementsRange);
  ranges.require(!listing.inputs.empty(), "inputs is empty, and must have at least one entry");
  WAIOPS_TRY(ranges.verdict());
  for (size_t index = 0; index < listing.inputs.size(); ++index)
    if (Status status = checkEntryRanges(listing.inputs[index]); !status)
      return inContext(joinText("input ", index), status.failure());
  for (size_t index = 0; index < listing.scalars.size(); ++index)
    if (Status status = checkEntryRanges(listing.scalars[index]); !status)
      return inContext(joinText("scalar ", index), status.failure());
  return ok();
}

Status checkFieldRanges(const Listing &listing) {
  WAIOPS_TRY(checkDeclarationRanges(listing));
  for (size_t index = 0; index < listing.nodes.size(); ++index)
    if (Status status = checkEntryRanges(listing.nodes[index]); !status)
      return inContext(describeOperator(index, nameOf(listing.nodes[index].op)), status.failure());
  Ranges ranges;
  ranges.require(!listing.outputs.empty(), "outputs is empty, and must have at least one entry");
  ranges.names(listing.outputs);
  return ranges.verdict();
}

bool chooseWord(const ops::Field &field, std::string_view word) {
  auto [choice, choices] = std::get<ops::Word>(field.slot);
  auto found = std::ranges::find(choices, word);
  if (found != choices.end())
    *choice = uint8_t(found - choices.begin());
  return found != choices.end();
}

Failure unknownWord(const ops::Field &field, std::string_view word) {
  std::string allowed;
  for (std::string_view choice : std::get<ops::Word>(field.slot).choices)
    allowed += joinText(allowed.empty() ? "" : ", ", choice);
  return loadRefusal(Code::FieldRange, 4, field.name, " is ", quoteText(word),
                     ", and must be one of ", allowed);
}

Failure wrongLength(std::string_view name, size_t found, size_t wanted) {
  return loadRefusal(Code::FieldRange, 4, name, " has ", found, " entries, and must have ", wanted);
}

} // namespace waiops
