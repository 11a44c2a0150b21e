#include "host/run/Arguments.h"

#include "host/files/Text.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace waiops::host {
namespace {

/// For each name, the places that have it and no value yet, the first last. Outputs may repeat one.
using OpenPlaces = std::map<std::string_view, std::vector<size_t>>;

/// Names and paths may both hold '=', so the longest name that starts the argument is the one.
std::string_view nameIn(std::string_view argument, const OpenPlaces &places) {
  for (size_t end = argument.size(); end > 0; --end)
    if (argument[end - 1] == '=' && places.contains(argument.substr(0, end - 1)))
      return argument.substr(0, end - 1);
  return {};
}

/// Tells a mistyped name from a path that holds '='.
bool seemsNamed(const std::string &argument) {
  std::error_code ignored;
  return argument.find('=') < argument.find('/') && !std::filesystem::exists(argument, ignored);
}

Failure unknownName(const std::string &argument, const std::vector<std::string> &names,
                    std::string_view role) {
  constexpr size_t kShown = 16;
  std::vector<std::string> known;
  for (const std::string &name : std::span(names).first(std::min(names.size(), kShown)))
    known.push_back(inQuotes(name));
  return {Code::Usage,
          joinText("no ", role, " is called ", inQuotes(argument.substr(0, argument.find('='))),
                   "; the model has ", names.empty() ? "none" : listed(known),
                   names.size() > kShown ? " and more" : "")};
}

template <class Spec>
Result<std::vector<std::string>> match(std::span<const std::string> arguments,
                                       std::span<const Spec> specs, std::string_view role) {
  std::vector<std::string> names, values(specs.size()), unnamed;
  for (const Spec &spec : specs)
    names.push_back(spec.name);
  OpenPlaces places;
  for (size_t index = names.size(); index-- > 0;)
    places[names[index]].push_back(index);
  for (const std::string &argument : arguments) {
    std::string_view name = nameIn(argument, places);
    std::string value = argument.substr(name.empty() ? 0 : name.size() + 1);
    if (value.empty())
      return Failure{Code::Usage, joinText("the ", role, " ", inQuotes(argument), " has no value")};
    if (name.empty() && seemsNamed(argument))
      return unknownName(argument, names, role);
    if (name.empty()) {
      unnamed.push_back(value);
      continue;
    }
    std::vector<size_t> &open = places[name];
    if (open.empty())
      return Failure{Code::Usage, joinText("the ", role, " ", inQuotes(name), " is given twice")};
    values[open.back()] = value;
    open.pop_back();
  }
  size_t next = 0;
  for (const std::string &value : unnamed) {
    while (next < values.size() && !values[next].empty())
      ++next;
    values.resize(std::max(values.size(), next + 1));
    values[next] = value;
  }
  return values;
}

} // namespace

Result<std::vector<std::string>> matchFiles(std::span<const std::string> arguments,
                                            std::span<const TensorSpec> specs,
                                            std::string_view role) {
  return match(arguments, specs, role);
}

Result<std::vector<std::vector<int64_t>>> matchScalars(std::span<const std::string> arguments,
                                                       std::span<const ScalarSpec> specs) {
  WAIOPS_ASSIGN(std::vector<std::string> texts, match(arguments, specs, "scalar"));
  std::vector<std::vector<int64_t>> lists(texts.size());
  for (size_t index = 0; index < texts.size(); ++index) {
    if (texts[index].empty())
      continue;
    for (const std::string &part : split(texts[index], ',')) {
      std::optional<int64_t> value = parseInteger(part);
      if (!value && isDecimal(part))
        return Failure{Code::FieldRange, part + " does not fit 64 signed bits",
                       joinText("scalar:", index)};
      if (!value)
        return Failure{Code::Usage, "a scalar is an integer, which " + inQuotes(part) + " is not"};
      lists[index].push_back(*value);
    }
  }
  return lists;
}

} // namespace waiops::host
