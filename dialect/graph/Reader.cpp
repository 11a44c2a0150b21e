#include "dialect/graph/Reader.h"

#include "dialect/check/FieldRanges.h"
#include "dialect/check/GraphRules.h"
#include "dialect/check/Refusal.h"
#include "dialect/graph/Safetensors.h"
#include "dialect/graph/Writer.h"

#include <set>
#include <unordered_map>

namespace waiops {
namespace {

using json::Kind;
using json::Value;

Result<GraphFile> openFile(std::string_view bytes) {
  WAIOPS_TRY(checkFileSize(bytes.size()));
  if (isPacked(bytes))
    return unpack(bytes);
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kByteOrderMark))
    bytes.remove_prefix(kByteOrderMark.size());
  WAIOPS_ASSIGN(json::Document graph, json::Document::parse(bytes));
  return GraphFile{std::move(graph)};
}

Status checkFormat(Value root) {
  std::optional<Value> format = root.find("format", Kind::String);
  if (!format)
    return loadRefusal(Code::Malformed, 2, "a graph must be an object whose format is a string");
  if (format->text() != kFormat)
    return loadRefusal(Code::Unsupported, 2, "format is ", quoteText(format->text()),
                       ", and must be '", kFormat, "'");
  return ok();
}

Status checkOperatorsKnown(Value root) {
  Status status = ok();
  size_t index = 0;
  if (std::optional<Value> nodes = root.find("ops", Kind::Array))
    nodes->forEachEntry([&](Value node) {
      std::optional<Value> name = node.find("op", Kind::String);
      if (status && name && !ops::operatorNamed(name->text()))
        status = loadRefusal(Code::Unsupported, 3, "op ", index, " is ", quoteText(name->text()),
                             ", which is not an operator of ", kFormat);
      ++index;
    });
  return status;
}

/// Goes on past a fault, since one of step 3 anywhere in the file comes before any of step 4.
class Reader {
public:
  Reader(const StoredTensors &tensors, ListStorage &storage) : tensors(tensors), storage(storage) {}

  Result<Listing> read(Value root) {
    Listing listing = graph(root);
    if (malformedFault)
      return *malformedFault;
    if (rangeFault)
      return *rangeFault;
    if (!countFault && !namesFault)
      return listing;
    // The listing lacks the entries that were too many, so it goes no further than step 4.
    WAIOPS_TRY(checkFieldRanges(listing));
    return countFault ? *countFault : *namesFault;
  }

private:
  /// Hands out an object's members. Those that nobody asked for are unknown keys.
  class Object {
  public:
    Object(Reader &reader, std::string_view name, Value value) : reader(reader), value(value) {
      reader.expect(name, value, Kind::Object, "an object");
    }
    Object(const Object &) = delete;
    ~Object() {
      if (value.kind() == Kind::Object)
        value.forEachMember([&](std::string_view key, Value) {
          if (!reader.malformedFault && std::ranges::count(asked, key) == 0)
            reader.malformed("the key ", quoteText(key), " is unknown");
        });
    }

    std::optional<Value> member(std::string_view key, bool required) {
      asked.push_back(key);
      std::optional<Value> found = value.find(key);
      if (!found && required)
        reader.malformed("the key '", key, "' is missing");
      return found;
    }

    template <class T> void required(std::string_view key, T &target) { read(key, target, true); }
    template <class T> void optional(std::string_view key, T &target) { read(key, target, false); }

  private:
    template <class T> void read(std::string_view key, T &target, bool required) {
      if (std::optional<Value> found = member(key, required))
        reader.read(key, *found, target);
    }

    Reader &reader;
    Value value;
    std::vector<std::string_view> asked;
  };

  // ---- Faults ----

  void note(std::optional<Failure> &first, const Failure &failure) const {
    if (!first)
      first = context.empty() ? failure : inContext(context, failure);
  }

  template <class... Parts> void malformed(const Parts &...parts) {
    if (!malformedFault)
      note(malformedFault, loadRefusal(Code::Malformed, 3, parts...));
  }

  bool expect(std::string_view name, Value value, Kind kind, std::string_view wanted) {
    if (value.kind() != kind)
      malformed(name, " has ", value.describeKind(), " where it must have ", wanted);
    return value.kind() == kind;
  }

  // ---- Plain values ----

  void read(std::string_view name, Value value, int64_t &target) {
    bool spelled = value.kind() == Kind::LongInteger ||
                   (value.kind() == Kind::String && json::isDecimal(value.text()));
    if (!spelled) {
      if (expect(name, value, Kind::Integer, "an integer"))
        target = value.integer();
    } else if (std::optional<int64_t> number = json::decimalValue(value.text())) {
      target = *number;
    } else if (!rangeFault) {
      note(rangeFault, loadRefusal(Code::FieldRange, 4, name, " has ", quoteText(value.text()),
                                   ", and must fit 64 signed bits"));
    }
  }

  void read(std::string_view name, Value value, bool &target) {
    target = expect(name, value, Kind::Boolean, "a boolean") && value.integer() != 0;
  }

  void read(std::string_view name, Value value, std::string &target) {
    if (expect(name, value, Kind::String, "a string"))
      target = value.text();
  }

  template <class T> void read(std::string_view name, Value value, std::optional<T> &target) {
    read(name, value, target.emplace());
  }

  /// Calls `visit(integer)` for each entry, until one is malformed.
  template <class Visit> void forEachInteger(std::string_view name, Value list, Visit visit) {
    if (expect(name, list, Kind::Array, "an array"))
      list.forEachEntry([&](Value entry) {
        int64_t integer = 0;
        if (!malformedFault)
          read(name, entry, integer);
        visit(integer);
      });
  }

  void read(std::string_view name, Value value, std::span<int64_t> target) {
    size_t count = 0;
    forEachInteger(name, value, [&](int64_t integer) {
      if (count++ < target.size())
        target[count - 1] = integer;
    });
    if (count != target.size())
      note(rangeFault, wrongLength(name, count, target.size()));
  }

  // ---- Fields ----

  void read(std::string_view name, Value value, ops::ScalarUse &target) {
    read(name, value, target.name);
  }

  void read(std::string_view name, Value value, ops::IntegerOrScalar &target) {
    if (value.kind() == Kind::Object)
      Object(*this, name, value).required("scalar", target.scalar);
    else
      read(name, value, target.value);
  }

  /// Zeros, in which a list may have any width.
  char *allocate(size_t bytes) {
    return reinterpret_cast<char *>(storage.emplace_back((bytes + 7) / 8).data());
  }

  ops::Constants storedList(std::string_view field, Value reference) {
    std::string name;
    Object(*this, field, reference).required("tensor", name);
    auto found = tensors.find(name);
    if (found == tensors.end() || found->second.elementBytes == 0) {
      malformed(field, " names ", quoteText(name),
                ", and must name an integer tensor of a packed file");
      return {};
    }
    if (!named.insert(name).second) {
      malformed("tensor ", quoteText(name), " is named twice, and may be named once");
      return {};
    }
    auto [bytes, width, isSigned] = found->second;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the count goes with it.
    ops::Constants list(bytes.data(), std::ssize(bytes) / width, width, {});
    if (isSigned)
      return list;
    char *wider = allocate(2 * bytes.size());
    for (int64_t index = 0; index < list.size(); ++index)
      std::memcpy(wider + 2 * index * width, &bytes[index * width], width);
    return {wider, list.size(), 2 * width, {}};
  }

  /// Read twice, to be stored in the fewest bytes: at eight, it would be four times its text.
  ops::Constants writtenList(std::string_view field, Value list) {
    std::array<int64_t, 2> ends{};
    int64_t count = 0;
    forEachInteger(field, list, [&](int64_t entry) {
      ends = {std::min(ends[0], entry), std::max(ends[1], entry)};
      ++count;
    });
    int width = ops::Constants(ends).narrowestBytes();
    char *first = allocate(count * width), *next = first;
    forEachInteger(field, list, [&](int64_t entry) {
      std::memcpy(std::exchange(next, next + width), &entry, width);
    });
    return {first, count, width, {}};
  }

  void readField(const ops::Field &field, Value value) {
    auto readList = [&](ops::Constants *list) {
      bool stored = field.stored && value.kind() == Kind::Object;
      *list = stored ? storedList(field.name, value) : writtenList(field.name, value);
    };
    auto readWord = [&](ops::Word) {
      if (expect(field.name, value, Kind::String, "a string") && !chooseWord(field, value.text()))
        note(rangeFault, unknownWord(field, value.text()));
    };
    std::visit(ops::Overloaded{readList, readWord,
                               [&](std::span<int64_t> tuple) { read(field.name, value, tuple); },
                               [&](auto *target) { read(field.name, value, *target); }},
               field.slot);
  }

  // ---- The parts of a graph ----

  /// Keeps an entry of a list that has room for it. Past that the graph will be refused, and an
  /// entry, which is far larger than its text, is only held to steps 3 and 4.
  template <class T> void readEntry(std::string_view key, Value value, std::vector<T> &entries) {
    if (malformedFault) // nothing can come before it
      return;
    if (std::ssize(entries) < ops::kMaxParts) {
      read(key, value, entries.emplace_back());
      return define(entries.back());
    }
    size_t lists = storage.size();
    T surplus;
    read(key, value, surplus);
    if (!malformedFault && !rangeFault)
      if (Status status = checkEntryRanges(surplus); !status)
        note(rangeFault, status.failure());
    storage.resize(lists);
  }

  /// Numbers tensors as step 6 will. It refuses a name that is defined twice before any later use.
  void define(const InputDeclaration &input) { numbers.emplace(input.name, int(numbers.size())); }
  void define(const Node &node) {
    for (const std::string &name : node.out)
      numbers.emplace(name, int(numbers.size()));
  }
  void define(const auto &) {}

  /// Calls `take(name)` for each. A string is ten times its text, so `names` gets only those for
  /// which that is true, and the first that step 4 will refuse.
  template <class Take>
  void readNames(Object &node, std::string_view key, size_t most, std::vector<std::string> &names,
                 Take take) {
    std::optional<Value> list = node.member(key, true);
    if (!list || !expect(key, *list, Kind::Array, "an array"))
      return;
    std::string name;
    bool allInRange = true;
    list->forEachEntry([&](Value entry) {
      read(key, entry, name);
      bool inRange = ops::kNameBytesRange.contains(std::ssize(name));
      if (take(name) || (allInRange && !inRange))
        names.push_back(name);
      allInRange = allInRange && inRange;
    });
    if (list->size() > most && !namesFault)
      note(namesFault, loadRefusal(Code::ModelMismatch, 6, key, " has ", list->size(),
                                   " names, and no operator has more than ", most));
  }

  /// The node gets its `operands`, and in `in` only the names that will be refused.
  void readWiring(Object &object, Node &node) {
    constexpr size_t kMostResults = 4;
    bool allDefined = true;
    readNames(object, "in", ops::kMaxChannels, node.in, [&](const std::string &name) {
      auto found = numbers.find(name);
      if (found == numbers.end())
        return std::exchange(allDefined, false);
      node.operands.push_back(found->second);
      return false;
    });
    readNames(object, "out", kMostResults, node.out,
              [&](const std::string &) { return node.out.size() < kMostResults; });
  }

  void read(std::string_view name, Value value, StateDeclaration &state) {
    Object object(*this, name, value);
    object.required("next", state.next);
    object.required("like", state.like);
    ops::Pair scale{state.scaleNumerator, state.scaleDenominator};
    object.optional("scale", scale);
    state.scaleNumerator = scale[0];
    state.scaleDenominator = scale[1];
    object.optional("init", state.init);
  }

  void read(std::string_view name, Value value, InputDeclaration &input) {
    Object object(*this, name, value);
    object.required("name", input.name);
    object.required("channels", input.channels);
    object.required("lo", input.range.lo);
    object.required("hi", input.range.hi);
    object.optional("max_h", input.maxHeight);
    object.optional("max_w", input.maxWidth);
    object.optional("state", input.state);
  }

  void read(std::string_view name, Value value, ScalarDeclaration &scalar) {
    Object object(*this, name, value);
    object.required("name", scalar.name);
    object.required("lo", scalar.range.lo);
    object.required("hi", scalar.range.hi);
  }

  void read(std::string_view name, Value value, Node &node) {
    Object object(*this, name, value);
    std::string op;
    object.required("op", op);
    readWiring(object, node);
    std::optional<ops::Operator> known = ops::operatorNamed(op);
    if (!known)
      return; // `op` is missing or not a string, which has been noted
    context += joinText(" (", op, ")");
    node.op = std::move(*known);
    for (const ops::Field &field : ops::fieldsOf(node.op))
      if (std::optional<Value> given = object.member(field.name, field.required))
        readField(field, *given);
  }

  /// Messages name each entry as `noun` and its number, and them all as `plural`.
  template <class T>
  void readParts(Object &graph, std::string_view key, bool required, std::string_view noun,
                 std::string_view plural, std::vector<T> &parts) {
    std::optional<Value> list = graph.member(key, required);
    if (!list || !expect(key, *list, Kind::Array, "an array"))
      return;
    size_t index = 0;
    list->forEachEntry([&](Value entry) {
      context.assign(noun).append(" ").append(std::to_string(index++));
      readEntry(key, entry, parts);
    });
    context.clear();
    if (Status status = checkCount(plural, list->size()); !status)
      note(countFault, status.failure());
  }

  Listing graph(Value root) {
    Listing listing;
    Object object(*this, "the graph", root);
    object.member("format", true);
    object.optional("max_elems", listing.maxElements);
    readParts(object, "inputs", true, "input", "inputs", listing.inputs);
    readParts(object, "scalars", false, "scalar", "scalars", listing.scalars);
    readParts(object, "ops", true, "op", "operators", listing.nodes);
    readParts(object, "outputs", true, "output", "outputs", listing.outputs);
    std::optional<Value> meta = object.member("meta", false);
    if (meta && expect("meta", *meta, Kind::Object, "an object"))
      listing.meta = meta->serialise();
    return listing;
  }

  const StoredTensors &tensors;
  ListStorage &storage;
  std::set<std::string> named;
  std::unordered_map<std::string, int> numbers; ///< Of the tensors so far.
  std::string context;
  /// The first of each of steps 3, 4, 5 and 6.
  std::optional<Failure> malformedFault, rangeFault, countFault, namesFault;
};

} // namespace

Status checkFileSize(uint64_t bytes) {
  if (bytes > uint64_t(ops::kMaxFileBytes))
    return loadRefusal(Code::TooLarge, 1, "the file has ", bytes,
                       " bytes, and the most allowed is ", ops::kMaxFileBytes);
  return ok();
}

Result<Listing> readListing(std::string_view bytes, ListStorage &storage) {
  WAIOPS_ASSIGN(GraphFile file, openFile(bytes));
  Value root = file.graph.root();
  WAIOPS_TRY(checkFormat(root));
  WAIOPS_TRY(checkOperatorsKnown(root));
  return Reader(file.tensors, storage).read(root);
}

} // namespace waiops
