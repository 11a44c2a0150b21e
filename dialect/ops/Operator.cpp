#include "dialect/ops/Operator.h"

namespace waiops::ops {
namespace {

template <size_t... Index> std::vector<Operator> makeAll(std::index_sequence<Index...>) {
  return {Operator(std::in_place_index<Index>)...};
}

/// One of each, in the variant's order, with every field at its default.
const std::vector<Operator> &blankOperators() {
  static const auto all = makeAll(std::make_index_sequence<std::variant_size_v<Operator>>());
  return all;
}

/// Fields are views that can write; callers that hold a const operator only read through them.
Fields viewFields(const Operator &op) { return fieldsOf(const_cast<Operator &>(op)); }

bool isDefault(const Field &field, const Field &blank) {
  auto same = [&]<class Slot>(Slot) { return std::get<Slot>(blank.slot); };
  return std::visit(
      Overloaded{[&](auto *value) { return *value == *same(value); },
                 [&](Word word) { return *word.choice == *same(word).choice; },
                 [&](std::span<int64_t> tuple) { return std::ranges::equal(tuple, same(tuple)); },
                 [](Constants *list) { return !list->given(); },
                 [&](IntegerOrScalar *either) {
                   return !either->scalar && either->value == same(either)->value;
                 },
                 [](std::optional<ScalarUse> *scalar) { return !*scalar; }},
      field.slot);
}

} // namespace

Access accessOf(const Operator &op) {
  return std::visit([](const auto &rules) { return accessOf(rules); }, op);
}

int statisticsOf(const Operator &op) {
  return std::visit([](const auto &rules) { return statisticsOf(rules); }, op);
}

std::string_view nameOf(const Operator &op) {
  return std::visit([]<class Op>(const Op &) { return Op::kName; }, op);
}

Arity arityOf(const Operator &op) {
  return std::visit([]<class Op>(const Op &) { return Op::kArity; }, op);
}

std::optional<Operator> operatorNamed(std::string_view name) {
  for (const Operator &op : blankOperators())
    if (nameOf(op) == name)
      return op;
  return std::nullopt;
}

std::vector<std::string_view> operatorNames() {
  std::vector<std::string_view> names;
  for (const Operator &op : blankOperators())
    names.push_back(nameOf(op));
  return names;
}

Fields fieldsOf(Operator &op) {
  return std::visit([](auto &rules) { return rules.fields(); }, op);
}

Fields writtenFieldsOf(const Operator &op) {
  Fields all = viewFields(op), blank = viewFields(blankOperators()[op.index()]), written;
  for (size_t index = 0; index < all.size(); ++index)
    if (all[index].required || !isDefault(all[index], blank[index]))
      written.push_back(all[index]);
  return written;
}

void checkFields(const Operator &op, Requirements &requirements) {
  std::visit(
      [&](const auto &rules) {
        if constexpr (requires { rules.checkFields(requirements); })
          rules.checkFields(requirements);
      },
      op);
}

int64_t connect(Operator &op, Wiring &wiring) {
  return std::visit([&](auto &rules) { return rules.connect(wiring); }, op);
}

void setPositions(Operator &op, int64_t positions) {
  std::visit(
      Overloaded{[&](HasStatistics auto &rules) { rules.positions = positions; }, [](auto &) {}},
      op);
}

int64_t positionsOf(const Operator &op) {
  return std::visit(Overloaded{[](const HasStatistics auto &rules) { return rules.positions; },
                               [](const auto &) { return int64_t{0}; }},
                    op);
}

} // namespace waiops::ops
