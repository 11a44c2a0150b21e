#include "dialect/graph/Writer.h"

#include "dialect/graph/Safetensors.h"

namespace waiops {
namespace {

using json::quote;

/// A string where a reader that uses doubles would round.
std::string integer(int64_t value) {
  constexpr Interval kExactInDouble{-(int64_t{1} << 53), int64_t{1} << 53};
  return kExactInDouble.contains(value) ? std::to_string(value) : joinText("\"", value, "\"");
}

template <class List, class Spell>
std::string array(const List &list, Spell spell, std::string_view separator = ", ") {
  std::string text = "[";
  for (int64_t index = 0; index < std::ssize(list); ++index)
    text.append(index > 0 ? separator : "").append(spell(list[index]));
  return text + "]";
}

template <class List, class Spell> std::string lines(const List &list, Spell spell) {
  return array(list, [&](const auto &entry) { return "\n  " + spell(entry); }, ",");
}

class Object {
public:
  explicit Object(std::string_view separator = ", ") : separator(separator) {}

  Object &add(std::string_view key, std::string_view value) {
    members.append(members.empty() ? "" : separator).append(quote(key)).append(": ").append(value);
    return *this;
  }
  Object &add(Interval range) { return add("lo", integer(range.lo)).add("hi", integer(range.hi)); }

  std::string text() const { return "{" + members + "}"; }

private:
  std::string_view separator;
  std::string members;
};

std::string spellState(const StateDeclaration &state) {
  Object object;
  object.add("next", quote(state.next)).add("like", quote(state.like));
  if (ops::Pair scale{state.scaleNumerator, state.scaleDenominator}; scale != ops::Pair{1, 1})
    object.add("scale", array(scale, integer));
  if (state.init != 0)
    object.add("init", integer(state.init));
  return object.text();
}

std::string spellInput(const InputDeclaration &input) {
  Object object;
  object.add("name", quote(input.name)).add("channels", integer(input.channels)).add(input.range);
  if (input.maxHeight)
    object.add("max_h", integer(*input.maxHeight));
  if (input.maxWidth)
    object.add("max_w", integer(*input.maxWidth));
  if (input.state)
    object.add("state", spellState(*input.state));
  return object.text();
}

std::string spellScalar(const ScalarDeclaration &scalar) {
  return Object().add("name", quote(scalar.name)).add(scalar.range).text();
}

std::string spellField(const ops::Field &field) {
  return std::visit(
      ops::Overloaded{[](int64_t *value) { return integer(*value); },
                      [](std::optional<int64_t> *value) { return integer(**value); },
                      [](bool *value) { return std::string(*value ? "true" : "false"); },
                      [](ops::Word word) { return quote(word.choices[*word.choice]); },
                      [](std::span<int64_t> tuple) { return array(tuple, integer); },
                      [](ops::Constants *list) { return array(*list, integer); },
                      [](ops::IntegerOrScalar *either) {
                        return either->scalar
                                   ? Object().add("scalar", quote(either->scalar->name)).text()
                                   : integer(either->value);
                      },
                      [](std::optional<ops::ScalarUse> *scalar) { return quote((*scalar)->name); }},
      field.slot);
}

/// With `tensors`, the lists that may be stored go there instead of into the text.
std::string spellNode(const Listing &listing, size_t index, std::vector<NamedList> *tensors) {
  const Node &node = listing.nodes[index];
  auto spellOperand = [&](int tensor) { return quote(listing.tensors[tensor].name); };
  Object object;
  object.add("op", quote(nameOf(node.op)));
  object.add("in", node.in.empty() ? array(node.operands, spellOperand) : array(node.in, quote));
  object.add("out", array(node.out, quote));
  for (const ops::Field &field : ops::writtenFieldsOf(node.op)) {
    if (tensors && field.stored) {
      tensors->push_back(
          {joinText(index, ".", field.name), *std::get<ops::Constants *>(field.slot)});
      object.add(field.name, Object().add("tensor", quote(tensors->back().name)).text());
    } else {
      object.add(field.name, spellField(field));
    }
  }
  return object.text();
}

std::string spellGraph(const Listing &listing, std::vector<NamedList> *tensors) {
  Object object(",\n ");
  object.add("format", quote(kFormat));
  if (listing.maxElements != ops::kDefaultMaxElements)
    object.add("max_elems", integer(listing.maxElements));
  object.add("inputs", lines(listing.inputs, spellInput));
  if (!listing.scalars.empty())
    object.add("scalars", lines(listing.scalars, spellScalar));
  size_t index = 0;
  object.add("ops", lines(listing.nodes,
                          [&](const Node &) { return spellNode(listing, index++, tensors); }));
  object.add("outputs", array(listing.outputs, quote));
  if (!listing.meta.empty())
    object.add("meta", listing.meta);
  return object.text();
}

} // namespace

std::string writeText(const Listing &listing) { return spellGraph(listing, nullptr) + "\n"; }

PackedGraph writePacked(const Listing &listing) {
  std::vector<NamedList> tensors;
  std::string graph = spellGraph(listing, &tensors);
  return pack(graph, tensors);
}

} // namespace waiops
