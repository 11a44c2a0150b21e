#include "dialect/graph/MlirText.h"

#include "dialect/check/Certify.h"
#include "dialect/check/Refusal.h"
#include "dialect/graph/MlirOutline.h"
#include "dialect/graph/MlirTokens.h"
#include "dialect/ops/Limits.h"

#include <llvm/ADT/CachedHashString.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace waiops {
namespace {

using llvm::isDigit;
using namespace tokens;

/// Parts of MLIR's grammar that no graph needs, and whose cost the size of the text does not bound.
bool isUnbounded(std::string_view token) {
  constexpr size_t kLongestNumber = 64;
  if (token[0] == '#')
    return token.size() > 2 && isDigit(token[1]); // the number of a result
  if (!isInWord(token[0]))
    return false;
  std::string_view stem = llvm::StringRef(token).rtrim("0123456789");
  bool isWideInteger = token.size() - stem.size() > 2 && stem.ends_with('i') &&
                       (stem.size() == 1 || isOneOf(stem[stem.size() - 2], "sux"));
  // The sides of a shape are one word, which the lexer reads again for each of them.
  bool isLongNumber = token.size() > kLongestNumber && isDigit(token[token[0] == 'x' ? 1 : 0]);
  return isWideInteger || isLongNumber || token == "affine_map" || token == "affine_set" ||
         token == "sparse";
}

/// Whether comments close each `<` and `"` that they open, and no other.
bool areBalanced(std::string_view comments) {
  int64_t depth = 0;
  bool inString = false;
  char before = 0;
  for (char byte : comments) {
    if (inString && byte == '\\')
      return false;
    if (byte == '"')
      inString = !inString;
    else if (!inString && byte == '<')
      ++depth;
    else if (!inString && byte == '>' && before != '-' && --depth < 0)
      return false;
    before = byte;
  }
  return depth == 0 && !inString;
}

/// Such as `!waiops.tensor` or `#loc`.
bool hasSigil(std::string_view token) {
  return token.size() > 1 && isOneOf(token[0], "#!") && !isDigit(token[1]);
}
bool isAlias(std::string_view token) {
  return hasSigil(token) && token.find('.') == std::string_view::npos;
}

/// Aliases within aliases could double in size with each level.
class Aliases {
public:
  void define(std::string_view alias) {
    defining = &expandedBytes[alias];
    borrowedBytes = 0;
  }
  void endDefinition() { defining = nullptr; }

  Status take(std::string_view token) {
    if (!defining)
      return ok();
    size_t borrowed = isAlias(token) ? expandedBytes.lookup(token) : 0;
    *defining += token.size() + borrowed;
    borrowedBytes += borrowed;
    if (borrowedBytes > kMostBorrowedBytes)
      return loadRefusal(Code::Malformed, 1, "the alias ", quoteText(token),
                         " is used in the definition of another, which grows past ",
                         kMostBorrowedBytes, " bytes");
    return ok();
  }

private:
  static constexpr size_t kMostBorrowedBytes = 4096;

  llvm::StringMap<size_t> expandedBytes;
  size_t *defining = nullptr; ///< Among those.
  size_t borrowedBytes = 0;   ///< By that definition, from others.
};

/// About how many bytes the parser allocates for each thing that it reads. Its time follows them.
namespace cost {
constexpr int64_t kOperator = 150, kOtherOperation = 1024, kBlock = 1024, kValueName = 200;
constexpr int64_t kUniqued = 96; ///< An attribute, a type or an alias that is not like one before.
constexpr int64_t kOperand = 48, kEntry = 16, kSide = 24, kNumber = 8, kBracket = 8, kLine = 8;
constexpr int64_t kEntryInHand = 48; ///< Until its list ends.
} // namespace cost

// A text may have as much as the printer could put in as many bytes, or in 16 MiB if that is more.
// The printer's is densest for a graph at the caps on all its parts, and stays within these.
constexpr int64_t kLeastBytes = 16 << 20, kMostCostPerByte = 12, kLeastBytesPerUniqued = 16;
/// At up to this cost, a shorter text can be parsed and then refused within 2 s and 256 MiB.
constexpr int64_t kMostCostOnTrial = 64 << 20;

/// Follows the brackets of a text, and adds up what parsing it would cost.
class Scanner {
public:
  explicit Scanner(std::string_view text)
      : textBytes(std::max(std::ssize(text), kLeastBytes)),
        spent(cost::kLine * std::ranges::count(text, '\n')) {}

  /// `gap` is what lies between `token` and the one before.
  Status take(std::string_view gap, std::string_view token, std::string_view next) {
    if (isUnbounded(token))
      return loadRefusal(Code::Malformed, 1, quoteText(token), " has no place in a graph");
    // The parser finds the end of a dialect's type or attribute without regard to comments.
    if (groups.back().inDialect && !areBalanced(gap))
      return loadRefusal(Code::Malformed, 1, "a comment inside a type or an attribute has a <, a ",
                         "> or a quotation mark without its partner");
    if (isOperation(token, next))
      WAIOPS_TRY(startOperation(token));
    if (groups.size() == 1 && isAlias(token) && next == "=") {
      aliases.define(token);
      addUniqued(1);
    } else {
      WAIOPS_TRY(aliases.take(token));
    }
    follow(token);
    previous = token;
    return checkLimits();
  }

  int64_t cost() const { return spent + cost::kEntryInHand * longestList; }

private:
  /// What a bracket holds is a list of elements, which `,` and `=` divide.
  struct Group {
    char bracket = '{';
    bool ofNumbers = false; ///< They are stored side by side, and not as attributes.
    bool inDialect = false;
    int64_t entries = 1;
    bool isOurs = false; ///< It holds the parameters of one of the dialect's attributes.
    const char *elementStart = nullptr;
    int64_t elementParts = 0; ///< Those that may each be an attribute or a type.
  };

  /// As opposed to a key in a dictionary, with or without a value.
  bool isOperation(std::string_view token, std::string_view next) const {
    if (groups.back().bracket != '{' || next == "=" || next == "," || next == "}")
      return false;
    if (token[0] == '"')
      return next == "(";
    // A word may start with a number, which the lexer takes for a token of its own.
    return isInWord(token[0]) && (token.find('.') != token.npos || token.ends_with("module") ||
                                  token.ends_with("unrealized_conversion_cast"));
  }

  Status startOperation(std::string_view token) {
    std::string_view name = token[0] == '"' ? token.substr(1, token.size() - 2) : token;
    endElement();
    groups.back().entries = 1;
    if (groups.size() == 1)
      aliases.endDefinition();
    bool isOurs = name.starts_with("waiops.");
    // The graph and its output are operations too.
    if (isOurs && ++operations > ops::kMaxParts + 2)
      return loadRefusal(Code::TooLarge, 5, "the graph has more than ", ops::kMaxParts,
                         " operators, which is the most allowed");
    if (isOurs && name != "waiops.graph")
      spent += cost::kOperator;
    else
      startScope(cost::kOtherOperation);
    return ok();
  }

  /// After this, a name that has been seen may be that of a new value.
  void startScope(int64_t bytes) {
    spent += bytes;
    names.clear();
  }

  /// One that is stored as it is, and not as an attribute.
  bool isPlainNumber(std::string_view token) const {
    return (isDigit(token[0]) || token == "-") && (groups.back().ofNumbers || groups.back().isOurs);
  }

  void follow(std::string_view token) {
    Group &group = groups.back();
    if (token == "," || token == "=") {
      endElement();
      if (token == ",") {
        longestList = std::max(longestList, ++group.entries);
        spent += group.ofNumbers ? 0 : group.bracket == '(' ? cost::kOperand : cost::kEntry;
      }
    } else if (closes(token) && groups.size() > 1) {
      endElement();
      Group closed = group;
      groups.pop_back();
      if (closed.ofNumbers && closed.bracket == '[') // nested lists of numbers are one list
        groups.back().entries = closed.entries;
    } else if (isPlainNumber(token)) {
      spent += token == "-" ? 0 : cost::kNumber;
    } else if (group.ofNumbers && token == "[") {
      groups.push_back({'[', true, group.inDialect, group.entries});
    } else if (token[0] == '%') {
      if (names.insert(llvm::CachedHashStringRef(token)).second) {
        spent += cost::kValueName;
        ++values;
      }
    } else {
      addToElement(token);
    }
  }

  void addToElement(std::string_view token) {
    Group &group = groups.back();
    if (!group.elementStart)
      group.elementStart = token.data();
    if (opens(token) || token[0] == '"')
      ++group.elementParts;

    if (opens(token)) {
      bool angled = token == "<";
      bool ofNumbers =
          angled && (previous == "dense" || previous == "array" || previous == "!waiops.tensor");
      spent += cost::kBracket;
      groups.push_back({.bracket = token[0],
                        .ofNumbers = ofNumbers,
                        .inDialect = group.inDialect || (angled && hasSigil(previous)),
                        .isOurs = angled && (previous.starts_with("#waiops.") ||
                                             (group.isOurs && previous == "="))});
    } else if (token[0] == '^') {
      startScope(cost::kBlock);
    } else if (token[0] == '@') { // one element can hold any number of these
      addUniqued(2);
    } else if (token[0] == '"') {
      spent += std::ssize(token);
    } else if (group.bracket == '<' && (token[0] == 'x' || isDigit(token[0]))) {
      spent += cost::kSide * std::ranges::count(token, 'x');
    }
  }

  /// MLIR holds one of each attribute and type, so an element that is spelled as an earlier one
  /// costs nothing more.
  void endElement() {
    Group &group = groups.back();
    if (const char *start = std::exchange(group.elementStart, nullptr))
      if (elements.insert(llvm::CachedHashStringRef(std::string_view(start, previous.end())))
              .second)
        addUniqued(std::max<int64_t>(1, group.elementParts));
    group.elementParts = 0;
  }

  void addUniqued(int64_t parts) {
    ++uniqued;
    spent += cost::kUniqued * parts;
  }

  Status checkLimits() const {
    constexpr int64_t kLongestList = 1 << 20;
    constexpr int64_t kMostValues = 5 * ops::kMaxParts; // inputs, and four results of an operator
    if (std::ssize(groups) - 1 > ops::kMaxNesting)
      return loadRefusal(Code::TooLarge, 1, "the MLIR nests more than ", ops::kMaxNesting,
                         " levels deep, which is the most allowed");
    if (longestList > kLongestList)
      return loadRefusal(Code::TooLarge, 1, "a list has more than ", kLongestList,
                         " entries; write a dense list in hex, or as a resource");
    if (values > kMostValues)
      return loadRefusal(Code::TooLarge, 5, "the MLIR names more than ", kMostValues,
                         " values, which is the most that a graph can have");
    if (uniqued > textBytes / kLeastBytesPerUniqued || cost() > textBytes * kMostCostPerByte)
      return loadRefusal(Code::TooLarge, 1, "the MLIR has more operations, attributes and types ",
                         "than a graph of its size can have");
    return ok();
  }

  int64_t textBytes, spent;
  int64_t operations = 0, values = 0, uniqued = 0, longestList = 0;
  std::vector<Group> groups{1}; ///< Those that are open, inside one for the whole text.
  std::string_view previous;
  llvm::DenseSet<llvm::CachedHashStringRef> elements, names;
  Aliases aliases;
};

/// What parsing the text would cost.
Result<int64_t> scan(std::string_view text) {
  Scanner scanner(text);
  const char *gap = text.begin();
  for (std::string_view token = takeToken(text), next; !token.empty(); token = next) {
    next = takeToken(text);
    WAIOPS_TRY(scanner.take({std::exchange(gap, token.end()), token.begin()}, token, next));
  }
  return scanner.cost();
}

} // namespace

Status checkMlirText(std::string_view text) {
  if (text.starts_with("ML\xefR"))
    return loadRefusal(Code::Malformed, 1, "it is MLIR bytecode, and must be text");
  WAIOPS_ASSIGN(int64_t cost, scan(text));
  if (cost <= kMostCostOnTrial || std::ssize(text) >= kLeastBytes)
    return ok();
  ListStorage lists;
  WAIOPS_ASSIGN(Listing outline, readMlirOutline(text, lists));
  return planGraph(outline);
}

} // namespace waiops
