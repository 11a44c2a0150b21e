#include "dialect/import/onnx/Reader.h"

#include "dialect/graph/Json.h"
#include "dialect/import/onnx/Call.h"

#include <set>
#include <unordered_map>

namespace waiops::importer::onnx {

const Rules &standardRules() {
  static const Rules kRules = [] {
    Rules rules;
    for (auto add :
         {addFoldingRules, addMoveRules, addPointwiseRules, addProductRules, addReductionRules,
          addResizeRules, addTableRules, addWindowRules, addQuantisedRules})
      add(rules);
    return rules;
  }();
  return kRules;
}

namespace {

/// ONNX does not say which dimensions of an input are channels and sides. These are tried in turn,
/// by the input's rank, until the model's operators make sense.
std::vector<std::string> layoutsOf(size_t rank, bool channelsLast) {
  static const std::vector<std::string> kLayouts[] = {
      {""}, {"C"}, {"NC", "CW"}, {"CHW", "NCW", "HWC", "NWC"}, {"NCHW", "NHWC"}};
  require(rank < std::size(kLayouts), "it has ", rank, " dimensions, and the most is 4");
  std::vector<std::string> layouts = kLayouts[rank];
  if (channelsLast && rank > 2)
    std::ranges::rotate(layouts, layouts.begin() + std::ssize(layouts) / 2);
  return layouts;
}

/// Without such an operator, any layout but the usual one would be a guess, and would surprise.
bool showsLayout(const Model &model, const ReadOptions &options) {
  return options.channelsLast || std::ranges::any_of(model.nodes, [](const Node &node) {
           return std::ranges::any_of(
               std::array{"Conv", "Pool", "MatMul", "Gemm", "Space", "BatchNorm", "InstanceNorm"},
               [&](const char *part) { return node.op.find(part) != std::string::npos; });
         });
}

size_t countLayouts(const Model &model, const ReadOptions &options) {
  // Only three dimensions have more than two readings, and a sample may settle the rank.
  bool three = std::ranges::any_of(model.inputs, [](const DeclaredInput &input) {
    return !input.dims || input.dims->size() == 3;
  });
  return !showsLayout(model, options) ? 1 : three ? 4 : 2;
}

void checkPortName(const std::string &name) {
  require(!name.empty() && std::ssize(name) <= kLongestName &&
              bool(json::Document::parse(json::quote(name))),
          "its name must be 1 to ", kLongestName, " bytes of UTF-8");
}

/// What every reading of a model starts from.
struct Plan {
  explicit Plan(const Model &model) : nodes(model.neededNodes()) {
    for (const Node *node : nodes)
      for (const std::string &name : node->in)
        lastReaders[name] = node;
    for (const std::string &name : model.outputs)
      lastReaders[name] = nullptr;
  }

  std::vector<const Node *> nodes;
  std::unordered_map<std::string_view, const Node *> lastReaders; ///< Null for an output.
};

struct Reading {
  Network network;
  std::vector<std::string> faults;
  int excesses = 0;    ///< How many of the faults are past a limit.
  bool unsure = false; ///< Whether a node failed on a hollow constant, which may be all it minded.
};

class Reader {
public:
  Reader(const Model &model, const Plan &plan, const ReadOptions &options, size_t layout,
         bool rehearses)
      : model(model), plan(plan), options(options), layout(layout),
        mayEndWithChannels(showsLayout(model, options)),
        budget(options.limits.formedElements + Limits::kFormedPerByte * model.storedBytes,
               rehearses) {}

  Reading read() {
    // Once the budget is spent, every later node would be blamed.
    constexpr int kMostExcesses = 8;
    int64_t mostWasted = (1 << 24) + 2 * model.storedBytes; // weights have 4 bits or more
    for (const DeclaredInput &input : model.inputs)
      if (plan.lastReaders.contains(input.name))
        guarded(shown(input.name), "input", {}, {input.name}, [&] { declare(input); });
    for (const Node *node : plan.nodes) {
      guarded(node->name, node->op, node->in, node->out, [&] { apply(*node); });
      if (reading.excesses >= kMostExcesses || (wasted > mostWasted && !reading.faults.empty()))
        return std::move(reading);
      for (const std::string &name : node->in)
        if (plan.lastReaders.at(name) == node)
          values.erase(name);
    }
    for (const std::string &name : model.outputs)
      guarded(shown(name), "output", {name}, {}, [&] { finish(name); });
    reading.network = std::move(net.network);
    return std::move(reading);
  }

private:
  /// After a fault, reading goes on with a guess for each result, so that later faults are found.
  void guarded(const std::string &name, const std::string &op, const std::vector<std::string> &in,
               const std::vector<std::string> &out, const std::function<void()> &body) {
    net.nodeName = name;
    net.nodeOp = op;
    bool doubtful = std::ranges::any_of(in, [&](auto &each) { return guessed.contains(each); });
    int64_t hollows = budget.hollows();
    blind = doubtful && reading.unsure;
    try {
      body();
    } catch (const Objection &objection) {
      blind |= budget.hollows() > hollows;
      reading.unsure |= blind;
      if (objection.tooLarge || (!blind && !(doubtful && objection.aboutShapes)))
        reading.faults.push_back(joinText("'", name, "' (", op, "): ", objection.reason));
      reading.excesses += objection.tooLarge;
      wasted += objection.tooLarge ? 0 : elementsHeldBy(in);
      doubtful = true;
      if (auto first = in.empty() ? values.end() : values.find(in[0]); first != values.end()) {
        Value guess = first->second;
        for (const std::string &result : out)
          values[result] = guess;
      }
    }
    if (doubtful)
      for (const std::string &result : out)
        if (!result.empty())
          guessed.insert(result);
  }

  int64_t elementsHeldBy(const std::vector<std::string> &names) const {
    int64_t count = 0;
    for (const std::string &name : names)
      if (auto found = values.find(name); found != values.end() && found->second.constant)
        count += std::ssize(found->second.constant->data);
    return count;
  }

  void declare(const DeclaredInput &input) {
    checkPortName(input.name);
    require(!values.contains(input.name), "it is declared twice");
    std::optional<Interval> range = rangeOf(input.type);
    require(isReal(input.type) || (range && range->fits32()),
            "it must hold real numbers, or integers of up to 32 bits");
    auto found = options.sampleDims.find(input.name);
    Dims sample = found == options.sampleDims.end() ? Dims() : found->second;
    Dims dims = input.dims.value_or(Dims(sample.empty() ? 4 : sample.size()));
    std::vector<std::string> layouts = layoutsOf(dims.size(), options.channelsLast);
    std::string axes = layouts[std::min(layout, layouts.size() - 1)];
    if (sample.size() + 1 == dims.size())
      sample.insert(sample.begin(), 1);

    std::map<char, int64_t> sizes{{'N', 1}, {'C', 1}, {'H', 1}, {'W', 1}};
    Port port{input.name};
    for (size_t index = 0; index < dims.size(); ++index) {
      char axis = axes[index];
      int64_t size = dims[index];
      if (size == 0 && axis != 'N') {
        net.network.declaresSides &= axis == 'C';
        require(axis != 'C' || sample.size() == dims.size(), "its number of channels is not fixed");
        size = sample.size() == dims.size() ? sample[index] : options.sides[axis == 'W'];
      }
      net.batchVaries |= size == 0;
      sizes[axis] = std::max<int64_t>(size, 1);
      port.axes.emplace_back(1, axis);
    }
    requireRoom(elementsOf({sizes['N'], sizes['C'], sizes['H'], sizes['W']}) <=
                    ops::kMaxElementsRange.hi,
                "its shape ", spell(dims), " passes 2^32 elements");
    require(net.network.inputs.empty() || net.network.batch == sizes['N'],
            "its batch differs from the first input's");
    net.network.batch = sizes['N'];
    port.layer = net.add({Kind::Input, {}, {sizes['C'], sizes['H'], sizes['W']}});
    port.integer = range.has_value();
    if (range)
      port.encoding = Encoding{1, 0, *range};
    // Wide integers are no samples of a signal, and none of their bits may be dropped.
    net.network.quantised |= range && range->hi > 65535;
    net.network.inputs.push_back(port);
    values[input.name] = net.viewOf(port.layer, axes, input.type);
  }

  Value valueOf(const std::string &name) {
    if (name.empty())
      return {};
    if (auto found = model.initialisers.find(name);
        found != model.initialisers.end() && !values.contains(name))
      values[name] = found->second();
    requireShape(values.contains(name), "nothing before it defines '", shown(name), "'");
    return values[name];
  }

  void apply(const Node &node) {
    const Rules &rules = options.rules ? *options.rules : standardRules();
    auto rule = rules.find(node.op);
    require(rule != rules.end(), "this operator is not supported");
    for (const auto &[name, attribute] : node.attributes)
      require((" consumed_inputs " + rule->second.attributes + " ").find(" " + name + " ") !=
                  std::string::npos,
              "its attribute ", shown(name), " is not supported");
    Call call{node, model.opset, net};
    for (const std::string &name : node.in)
      call.in.push_back(valueOf(name));
    blind |= std::ranges::any_of(
        call.in, [](const Value &x) { return x.constant && x.constant->isHollow(); });
    Values results = rule->second.apply(call);
    for (size_t index = 0; index < node.out.size(); ++index)
      if (index < results.size())
        values[node.out[index]] = results[index];
      else
        require(node.out[index].empty() || !plan.lastReaders.contains(node.out[index]),
                "its result ", index, " is not supported");
  }

  void finish(const std::string &name) {
    checkPortName(name);
    Value value = valueOf(name);
    requireShape(value.present() && !value.constant, "it does not depend on any input's elements");
    if (std::ranges::count(net.network.outputs, name, &Port::name) > 0)
      return;
    std::vector<std::string> axes = net.outputAxes(value.view, mayEndWithChannels);
    net.network.outputs.push_back({name, value.view.layer, axes, !isReal(value.type())});
  }

  const Model &model;
  const Plan &plan;
  const ReadOptions &options;
  size_t layout;
  bool mayEndWithChannels;
  /// The elements of the constants that failed nodes had. A rule may copy one before it objects,
  /// which the budget does not see.
  int64_t wasted = 0;
  Budget budget;
  bool blind = false; ///< Whether the node meets a hollow constant.
  Assembler net;
  Reading reading;
  std::unordered_map<std::string, Value> values;
  std::set<std::string> guessed;
};

} // namespace

Result<Network> readNetwork(const Model &model, const ReadOptions &options) {
  if (model.opset > 0 && model.opset < 6)
    return Failure{Code::Unsupported,
                   joinText("the model has opset ", model.opset, ", and needs 6 or later")};
  WAIOPS_TRY(checkCount(std::ssize(model.inputs), kMostPorts, "inputs"));
  WAIOPS_TRY(checkCount(std::ssize(model.outputs), kMostPorts, "outputs"));
  Plan plan(model);
  Reading fewest;
  for (size_t layout = 0, count = countLayouts(model, options); layout < count; ++layout) {
    Reading reading = Reader(model, plan, options, layout, true).read();
    if (fewest.excesses > 0 && reading.unsure)
      continue; // it is no likelier than the reading that was too large, and as costly to try
    // The first layout's faults are the ones to report, and a rehearsal may miss some.
    if (reading.faults.empty() || (layout == 0 && reading.excesses == 0)) {
      reading = {};
      reading = Reader(model, plan, options, layout, false).read();
    }
    if (reading.faults.empty()) {
      reading.network.simplify();
      return std::move(reading.network);
    }
    // A wrong layout fails early, and so hides later faults: it counts only by succeeding, by
    // finding nothing that the first did not, or by finding nothing but excess.
    std::set<std::string_view> known(fewest.faults.begin(), fewest.faults.end());
    if (layout == 0 || reading.excesses == std::ssize(reading.faults) ||
        std::ranges::all_of(reading.faults, [&](auto &fault) { return known.contains(fault); }))
      fewest = {{}, std::move(reading.faults), reading.excesses};
    if (fewest.excesses == std::ssize(fewest.faults) && !reading.unsure)
      break; // but for its size, this layout would have been taken
  }
  size_t count = fewest.faults.size();
  std::string message = joinText(count, count == 1 ? " node" : " nodes", " cannot be imported:");
  for (const std::string &fault : fewest.faults)
    message += "\n  " + fault;
  return Failure{fewest.excesses > 0 ? Code::TooLarge : Code::Unsupported, message};
}

} // namespace waiops::importer::onnx
