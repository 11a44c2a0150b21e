#include "dialect/graph/MlirOutline.h"

#include "dialect/check/FieldRanges.h"
#include "dialect/check/Refusal.h"
#include "dialect/graph/MlirText.h"
#include "dialect/graph/MlirTokens.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/MathExtras.h>

namespace waiops {
namespace {

/// Each method takes what it is named for, and says whether that was there. None has to catch bad
/// syntax, which is left to MLIR's parser.
class OutlineReader : tokens::Cursor {
public:
  OutlineReader(std::string_view text, ListStorage &storage)
      : Cursor(text), text(text), storage(storage) {}

  Result<Listing> read() {
    if (surroundings() && graph() && surroundings() && peek().empty())
      return std::move(listing);
    if (hasTooMany())
      return loadRefusal(Code::TooLarge, 5, "the graph has more than ", ops::kMaxParts,
                         " inputs, scalars, operators or outputs, which is the most allowed");
    return loadRefusal(Code::TooLarge, 1, "the MLIR has so many operations, attributes and types ",
                       "that it must be in a form that waiops prints, and line ",
                       1 + std::count(text.begin(), peek().begin(), '\n'), " is not");
  }

private:
  using Keys = llvm::SmallDenseSet<llvm::StringRef, 16>;

  /// Of the operation that comes next, in its custom form or its generic one.
  llvm::StringRef operationName() const { return llvm::StringRef(peek()).trim('"'); }
  bool hasTooMany() const {
    return std::max({listing.inputs.size(), listing.scalars.size(), listing.nodes.size(),
                     listing.outputs.size()}) > size_t(ops::kMaxParts);
  }
  bool location() { return !words("loc") || group(); }

  /// A token or more of what is no part of the graph, unless that could be past a limit itself.
  bool skip() {
    if (ops::Constants entries; peek() == "dense" || peek() == "dense_resource")
      return tensor(entries);
    const char *start = peek().data();
    if (peek() == "[")
      return group() && peek().data() - start <= ops::kMaxParts;
    return peek() == "loc" ? location() : !take().empty();
  }

  /// The module's frame, the aliases of types and locations, and the resources.
  bool surroundings() {
    auto part = [&] {
      if (words("#")) { // of `{-#`
        while (!peek().empty() && !words("#-"))
          take();
        return true;
      }
      if (peek().starts_with('#'))
        return !take().empty() && words("=", "loc") && group();
      if (!peek().starts_with('!'))
        return skip();
      int64_t &channels = aliasedChannels[take()];
      return words("=") && type(channels);
    };
    while (!peek().empty() && operationName() != "waiops.graph")
      if (!part())
        return false;
    return true;
  }

  bool type(int64_t &channels) {
    if (!words("!waiops.tensor")) {
      channels = aliasedChannels.lookup(take());
      return channels != 0;
    }
    Cursor inside = *this;
    return inside.words("<") && inside.integer(channels) && group();
  }
  bool types() {
    int64_t channels = 0;
    return peek() == "(" ? group() : list([&] { return type(channels); });
  }
  bool signature() { return words(":") && types() && words("->") && types() && location(); }

  /// Properties and then attributes, either of which may be absent. No key may come twice.
  bool dictionaries(Keys &keys, auto attribute) {
    auto entry = [&] { return keys.insert(peek()).second && attribute(); };
    if (words("<", "{") && !(list(entry) && words("}", ">")))
      return false;
    return !words("{") || (list(entry) && words("}"));
  }

  /// Such as what a pass records. A key in quotes could spell any other.
  bool otherAttribute() {
    if (peek().empty() || !tokens::isInWord(take()[0]))
      return false;
    while (!peek().empty() && peek() != "," && peek() != "}")
      if (!(tokens::isOneOf(peek()[0], "({<") ? group() : skip()))
        return false;
    return true;
  }

  bool graph() {
    Keys keys;
    auto declarations = [&] { return dictionaries(keys, [&] { return declaration(); }); };
    auto arguments = [&] { return words("(") && list([&] { return argument(); }) && words(")"); };
    bool isGeneric = take().starts_with('"');
    if (isGeneric) {
      if (!words("(", ")") || !declarations() || !words("(", "{", "^bb0") || !arguments() ||
          !words(":"))
        return false;
    } else if (!arguments() || (words("attributes") && !declarations()) || !words("{")) {
      return false;
    }
    if (std::ssize(listing.inputs) != tensors)
      return false;
    while (operationName() != "waiops.output")
      if (!node() || hasTooMany())
        return false;
    return output() && words("}") && (!isGeneric || (words(")") && declarations() && signature()));
  }

  bool declaration() {
    auto scalar = [&] {
      listing.scalars.push_back({std::to_string(listing.scalars.size())});
      Interval &range = listing.scalars.back().range;
      return !hasTooMany() && words("#waiops.scalar", "<", "name", "=") && string() &&
             words(",", "lo", "=") && integer(range.lo) && words(",", "hi", "=") &&
             integer(range.hi) && words(">");
    };
    if (words("inputs", "=", "["))
      return listing.inputs.empty() && list([&] { return sides(listing.inputs.emplace_back()); }) &&
             words("]");
    if (words("scalars", "=", "["))
      return list(scalar) && words("]");
    if (words("max_elems", "="))
      return typedInteger(listing.maxElements);
    return otherAttribute();
  }

  bool argument() {
    listing.inputs.resize(std::max<size_t>(listing.inputs.size(), tensors + 1));
    InputDeclaration &input = listing.inputs[tensors];
    bool isShort = ops::kNameBytesRange.contains(std::ssize(peek()));
    input.name = isShort ? std::string(peek()) : std::to_string(tensors);
    return !hasTooMany() && definition() && words(":") && type(input.channels) && location() &&
           (peek() != "#waiops.input" || sides(input));
  }

  bool sides(InputDeclaration &input) {
    auto parameter = [&] {
      if (words("max_h", "="))
        return integer(input.maxHeight.emplace());
      if (words("max_w", "="))
        return integer(input.maxWidth.emplace());
      return words("state", "=") ? group() : words("name", "=") && string();
    };
    return !hasTooMany() && words("#waiops.input", "<") && list(parameter) && words(">");
  }

  std::string nameOf(int tensor) const {
    return tensor < std::ssize(listing.inputs) ? listing.inputs[tensor].name
                                               : std::to_string(tensor);
  }

  bool definition() {
    return peek().starts_with('%') && numbers.try_emplace(take(), tensors++).second;
  }

  /// Of tensors below `defined`. The generic form has them in brackets.
  bool operands(std::vector<int> &used, int defined) {
    auto operand = [&] {
      int tensor = numbers.lookup_or(take(), defined);
      if (peek().size() == 2 && peek()[0] == '#' && llvm::isDigit(peek()[1]))
        tensor += take()[1] - '0';
      used.push_back(tensor);
      return tensor < defined;
    };
    bool inBrackets = words("(");
    return (!peek().starts_with('%') || list(operand)) && (!inBrackets || words(")"));
  }

  bool node() {
    int firstResult = tensors;
    auto result = [&] {
      if (!definition())
        return false;
      tensors += words(":", "4") ? 3 : 0;
      return true;
    };
    if (!list(result) || !words("="))
      return false;
    llvm::StringRef name = operationName();
    std::optional<ops::Operator> op =
        name.consume_front("waiops.") ? ops::operatorNamed(name) : std::nullopt;
    if (!op || tensors - firstResult != ops::arityOf(*op).results)
      return false;
    take();
    Node &node = listing.nodes.emplace_back(Node{std::move(*op)});
    for (int tensor = firstResult; tensor < tensors; ++tensor)
      node.out.push_back(nameOf(tensor));
    return operands(node.operands, firstResult) && attributes(node) && signature();
  }

  bool output() {
    bool isGeneric = take().starts_with('"');
    std::vector<int> outputs, next;
    if (!operands(outputs, tensors))
      return false;
    auto count = std::ssize(outputs);
    auto attribute = [&, others = int64_t{}]() mutable {
      if (!words("operandSegmentSizes", "="))
        return otherAttribute();
      return isGeneric && words("array", "<", "i32", ":") && integer(count) && words(",") &&
             integer(others) && words(">");
    };
    if (Keys keys; !dictionaries(keys, attribute))
      return false;
    for (int64_t index = 0; index < std::min(count, std::ssize(outputs)); ++index)
      if (listing.outputs.push_back(nameOf(outputs[index])); hasTooMany())
        return false;
    if (isGeneric)
      return signature();
    return words(":") && types() &&
           (!words("next") || (operands(next, tensors) && words(":") && types())) && location();
  }

  bool attributes(Node &node) {
    ops::Fields fields = ops::fieldsOf(node.op);
    auto attribute = [&] {
      if (int64_t number = 0; words("index", "=") || words("positions", "="))
        return typedInteger(number);
      if (size_t names = 0; words("names", "=", "["))
        return list([&] { return ++names <= node.out.size() && string(); }) && words("]");
      auto field = std::ranges::find(fields, peek(), &ops::Field::name);
      if (field == fields.end())
        return otherAttribute();
      field->required = false;
      return words(field->name, "=") && value(*field);
    };
    Keys keys;
    return dictionaries(keys, attribute) && std::ranges::none_of(fields, &ops::Field::required);
  }

  bool typedInteger(int64_t &number) { return integer(number) && (!words(":") || words("i64")); }

  bool value(const ops::Field &field) {
    auto word = [&](ops::Word) {
      return peek().starts_with('"') && chooseWord(field, llvm::StringRef(peek()).trim('"')) &&
             string();
    };
    auto tuple = [&](std::span<int64_t> entries) {
      std::vector<int64_t> found;
      if (!array(found) || found.size() != entries.size())
        return false;
      std::ranges::copy(found, entries.begin());
      return true;
    };
    return std::visit(
        ops::Overloaded{
            [&](int64_t *number) { return typedInteger(*number); },
            [&](std::optional<int64_t> *number) { return typedInteger(number->emplace()); },
            [&](bool *truth) { return (*truth = words("true")) || words("false"); }, word, tuple,
            [&](ops::Constants *entries) { return constants(*entries); },
            [&](ops::IntegerOrScalar *either) {
              return peek().starts_with('#') ? scalarUse(either->scalar)
                                             : typedInteger(either->value);
            },
            [&](std::optional<ops::ScalarUse> *use) { return scalarUse(*use); }},
        field.slot);
  }

  bool array(std::vector<int64_t> &entries) {
    return words("array", "<", "i64") &&
           (!words(":") || list([&] { return integer(entries.emplace_back()); })) && words(">");
  }

  bool constants(ops::Constants &entries) {
    if (peek() != "array")
      return tensor(entries);
    bool found = array(storage.emplace_back());
    entries = ops::Constants(storage.back());
    return found;
  }

  bool tensor(ops::Constants &entries) {
    if (!(words("dense_resource") || words("dense")) || !group() || !words(":", "tensor", "<"))
      return false;
    llvm::StringRef shape = take();
    uint64_t count = 1;
    for (uint64_t side = 0; !shape.consumeInteger(10, side) && shape.consume_front("x");)
      count = llvm::SaturatingMultiply(count, side);
    if (count > entriesLeft)
      return false;
    entriesLeft -= count;
    entries = ops::Constants::splat("\1", int64_t(count), 1);
    return words(">");
  }

  bool scalarUse(std::optional<ops::ScalarUse> &use) {
    int64_t index = 0;
    bool found = words("#waiops.scalar_ref", "<") && integer(index) && words(">");
    use = {std::to_string(index)};
    return found;
  }

  std::string_view text;
  ListStorage &storage;
  uint64_t entriesLeft = kMostImpliedEntries; ///< For tensors.
  Listing listing;
  int tensors = 0;
  llvm::DenseMap<llvm::StringRef, int64_t> aliasedChannels;
  llvm::DenseMap<llvm::StringRef, int> numbers; ///< Of tensors, by the names of their values.
};

} // namespace

Result<Listing> readMlirOutline(std::string_view text, ListStorage &storage) {
  return OutlineReader(text, storage).read();
}

} // namespace waiops
