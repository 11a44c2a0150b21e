#include "conformance/compare/Trace.h"

#include "conformance/compare/Subgraph.h"

namespace waiops::compare {
namespace {

std::optional<Specimen> examinePart(Judge &judge, const Specimen &whole,
                                    const Selection &selection) {
  Result<Draft> draft = subgraphOf(whole, selection);
  return draft ? judge.examine(*draft) : std::nullopt;
}

/// The outputs, and the states' next values.
std::set<int> resultsOf(const Listing &listing) {
  std::set<int> results(listing.outputTensors.begin(), listing.outputTensors.end());
  results.insert(listing.nextTensors.begin(), listing.nextTensors.end());
  return results;
}

/// The first `count` operators. Only what the rest would read becomes an output, so the kernels
/// that lie wholly before the cut are fused as they were.
Selection prefixOf(const Listing &listing, int64_t count) {
  Selection prefix{resultsOf(listing)};
  for (const Node &node : std::span(listing.nodes).subspan(count)) {
    prefix.outputs.insert(node.operands.begin(), node.operands.end());
    prefix.dropped.insert(node.firstResult);
  }
  std::erase_if(prefix.outputs, [&](int tensor) { return producerOf(listing, tensor) >= count; });
  return prefix;
}

/// Offers `remove` all that `list` names, and then ever smaller runs of what is left.
void removeInRuns(const std::function<std::vector<std::string>()> &list,
                  const std::function<bool(std::span<const std::string>)> &remove) {
  std::vector<std::string> names = list();
  for (size_t length = names.size(); length > 0; length = length == 1 ? 0 : (length + 1) / 2)
    for (size_t start = 0; start < names.size();)
      if (remove(std::span(names).subspan(start, std::min(length, names.size() - start))))
        names = list();
      else
        start += length;
}

} // namespace

std::optional<Specimen> reproduce(Judge &judge, const Specimen &whole) {
  Selection all{.outputs = resultsOf(whole.listing()), .lastDecodeAlone = true};
  if (std::optional<Specimen> alone = examinePart(judge, whole, all))
    return alone;
  all.lastDecodeAlone = false;
  if (std::optional<Specimen> sequence = examinePart(judge, whole, all))
    return sequence;
  if (std::optional<Specimen> untouched = judge.examine(whole))
    return untouched;
  // A state that is carried wrongly shows only in the decode after.
  Specimen longer = whole;
  longer.decodes.push_back(whole.decodes.back());
  return whole.listing().nextTensors.empty() ? std::nullopt : judge.examine(longer);
}

bool findFirstWrong(Judge &judge, Specimen &specimen) {
  const Specimen whole = specimen;
  const Listing &listing = whole.listing();
  // Counts of operators: the first `agree` give the right values, and the first `differ` do not.
  int64_t agree = -1, differ = std::ssize(listing.nodes);
  auto examinePrefix = [&](int64_t count) {
    std::optional<Specimen> found = examinePart(judge, whole, prefixOf(listing, count));
    (found ? differ : agree) = count;
    if (found)
      specimen = std::move(*found);
  };

  // One run with every tensor as an output sees an error that later operators would round away.
  // But it undoes most fusion, so it can miss a fault, and the operators before its find still
  // have to be cleared as they are really compiled.
  Selection everything;
  for (int tensor = 0; tensor < std::ssize(listing.tensors); ++tensor)
    everything.outputs.insert(tensor);
  std::optional<Specimen> exposed = examinePart(judge, whole, everything);
  if (exposed) {
    specimen = *exposed;
    differ = producerOf(listing, tensorNamed(listing, exposed->wrong)) + 1;
    if (differ > 0)
      examinePrefix(differ - 1);
  }
  while (differ - agree > 1)
    examinePrefix((agree + differ) / 2);
  return exposed.has_value();
}

void isolate(Judge &judge, Specimen &specimen) {
  auto without = [&](bool operators, std::span<const std::string> names) {
    const Listing &listing = specimen.listing();
    Selection rest{{listing.outputTensors.begin(), listing.outputTensors.end()}};
    for (const std::string &name : names) {
      rest.outputs.erase(tensorNamed(listing, name));
      if (operators)
        rest.dropped.insert(tensorNamed(listing, name));
    }
    Result<Draft> draft = subgraphOf(specimen, rest);
    return draft && judge.adopt(specimen, *draft);
  };
  auto otherOutputs = [&] {
    std::vector<std::string> names = specimen.listing().outputs;
    std::erase(names, specimen.wrong);
    return names;
  };
  auto otherOperators = [&] {
    std::vector<std::string> names;
    for (const Node &node : specimen.listing().nodes)
      if (std::ranges::count(node.out, specimen.wrong) == 0)
        names.push_back(node.out[0]);
    return names;
  };
  removeInRuns(otherOutputs, std::bind_front(without, false));
  removeInRuns(otherOperators, std::bind_front(without, true));
}

} // namespace waiops::compare
