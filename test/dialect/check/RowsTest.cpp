// The row table and the cutter together, with the interpreter running each band.
#include "dialect/graph/Graph.h"
#include "dialect/interpreter/Interpreter.h"
#include "runtime/core/Bands.h"
#include "test/dialect/GraphText.h"

#include <random>

namespace waiops {
namespace {

/// A chain of random operators on one channel, with side branches that rejoin it.
class RandomGraph {
public:
  explicit RandomGraph(std::mt19937_64 &random) : random(random) {
    for (int64_t count = from(1, 4); count > 0; --count)
      last = step(last);
    results = joinText("\"", last, "\"");
    if (from(0, 3) == 0)
      results += joinText(", \"", step(from(0, 1) ? "x" : "other"), "\"");
    used = operators;
    if (from(0, 2) == 0)
      step(step(from(0, 1) ? "x" : last));
  }

  /// With operators that no output uses; and if `rows` is given, with that in place of the scalar.
  std::string text(std::optional<int64_t> rows) const {
    std::string all = operators;
    for (size_t at = 0; rows && (at = all.find(kRows)) != std::string::npos;)
      all.replace(at, kRows.size(), std::to_string(*rows));
    return textOf(all);
  }
  /// What the kernels compute: the interpreter would refuse a band that is too thin for the rest.
  std::string textOfKernels() const { return textOf(used); }

private:
  static constexpr std::string_view kRows = R"({"scalar": "rows"})";

  std::string textOf(const std::string &list) const {
    return joinText(R"({"format": "waiops/1", "inputs": [
        {"name": "x", "channels": 1, "lo": -99, "hi": 99},
        {"name": "other", "channels": 1, "lo": -99, "hi": 99}], "scalars": [
        {"name": "top", "lo": 0, "hi": 9}, {"name": "rows", "lo": 1, "hi": 9999}], "ops": [)",
                    list, R"(], "outputs": [)", results, "]}");
  }

  int64_t from(int64_t lo, int64_t hi) { return lo + int64_t(random() % (hi - lo + 1)); }

  template <class... Fields>
  std::string add(const char *op, const std::vector<std::string> &in, const Fields &...fields) {
    std::string name = joinText("t", tensors++), operands;
    for (const std::string &operand : in)
      operands += joinText(operands.empty() ? "\"" : ", \"", operand, "\"");
    operators += joinText(operators.empty() ? "" : ",\n", R"({"op": ")", op, R"(", "in": [)",
                          operands, R"(], "out": [")", name, "\"]", fields..., "}");
    return name;
  }

  std::string pair(const char *field, int64_t rows) {
    return joinText(", \"", field, "\": [", rows, ", 1]");
  }
  std::string padding(int64_t most) {
    int64_t top = from(0, most);
    return joinText(R"(, "pad": [)", top, ", 0, ", from(0, most), ", 0]");
  }
  std::string filter(int64_t taps, int64_t channels = 1) {
    std::string weights;
    for (int64_t tap = 0; tap < taps * channels; ++tap)
      weights += joinText(tap ? ", " : "", from(1, 9));
    return joinText(R"(, "channels": )", channels, pair("kernel", taps), R"(, "weights": [)",
                    weights, "]");
  }
  std::string sums(const char *op, const std::string &x) {
    std::string fields = filter(from(1, 5));
    int64_t stride = from(1, 3);
    fields += pair("stride", stride);
    fields += pair("dilation", from(1, 3));
    fields += padding(6);
    if (op == std::string_view("conv_transpose"))
      fields += joinText(R"(, "output_pad": [)", from(0, stride - 1), ", 0]");
    return add(op, {x}, fields);
  }
  std::string unshuffled(const std::string &x, int64_t factor) {
    std::string even = add("pad_rep", {x}, R"(, "multiple": )", factor * from(1, 2));
    return add("pixel_unshuffle", {even}, R"(, "factor": )", factor);
  }
  std::string summed(const std::string &x) {
    return add("reduce", {x}, R"(, "kind": "sum", "over": "channels")");
  }

  std::string step(const std::string &x) {
    int64_t size = from(1, 5), stride = from(1, 3);
    switch (from(0, 11)) {
    case 0:
      return sums("conv", x);
    case 1:
      return sums("conv_transpose", x);
    case 2:
      return add("max_pool", {x}, pair("kernel", size), pair("stride", stride), padding(size - 1));
    case 3:
      return add("pad", {x}, padding(5), R"(, "value": 7, "mode": ")",
                 std::array{"constant", "edge", "reflect"}[stride - 1], "\"");
    case 4:
      return add("pad_same", {x}, pair("kernel", size), pair("stride", stride), R"(, "lower": )",
                 from(0, 1) ? "true" : "false");
    case 5:
      return summed(unshuffled(x, stride));
    case 6: {
      std::string wide = add("conv", {x}, filter(size, stride * stride));
      return add("pixel_shuffle", {wide}, R"(, "factor": )", stride);
    }
    case 7: { // Down, up, and back to the sides that it had.
      std::string coarse = unshuffled(x, 2);
      std::string fine = add("subpos_merge", std::vector(4, summed(coarse)));
      return add("sub", {add("crop_to", {fine, x}), x});
    }
    case 8:
      return add("crop", {x}, R"(, "x": 0, "w": 1, "h": )", kRows, R"(, "y": )",
                 from(0, 1) ? std::to_string(size) : R"({"scalar": "top"})");
    case 9: {
      int64_t lo = from(-12, 6);
      std::string flow =
          add("clamp", {add("concat", {x, x})}, R"(, "lo": )", lo, R"(, "hi": )", lo + from(0, 12));
      return add("warp", {x, flow}, R"(, "frac": )", stride - 1);
    }
    case 10:
      return add("add", {x, add("expand", {"other", x})});
    default: {
      std::string blurred = add("conv", {x}, filter(size), R"(, "pad": [)", size - 1, ", 0, 0, 0]");
      return add("add", {x, blurred});
    }
    }
  }

  std::mt19937_64 &random;
  std::string operators, used, results, last = "x";
  int tensors = 0;
};

/// All tensors here have one channel.
std::span<const int64_t> rowsOf(const Tensor &tensor, int64_t first, int64_t count) {
  return std::span(tensor.data).subspan(first * tensor.shape.width, count * tensor.shape.width);
}

std::vector<Tensor> decodeInBands(const Graph &graph, const std::vector<Tensor> &inputs,
                                  const Bands &bands) {
  std::vector<Tensor> joined(bands.outputs.size());
  std::vector<int64_t> scalars = bands.scalars;
  if (!bands.fixedHeights.empty())
    scalars[1] = bands.fixedHeights.begin()->second;
  for (int64_t band = 0; band < bands.count; ++band) {
    std::vector<Tensor> parts;
    for (size_t index = 0; index < inputs.size(); ++index) {
      const RowCut &cut = bands.inputs[index];
      auto rows = rowsOf(inputs[index], cut.firstRow(band), cut.bandHeight);
      parts.push_back({bands.shapes.inputs[index], {rows.begin(), rows.end()}});
    }
    std::vector<Tensor> results = *Interpreter(graph).decode(parts, scalars);
    for (size_t index = 0; index < results.size(); ++index) {
      const RowCut &cut = bands.outputs[index];
      int64_t begin = joined[index].shape.height, end = cut.endOfRightRows(band);
      auto rows = rowsOf(results[index], begin - cut.firstRow(band), end - begin);
      joined[index].data.insert(joined[index].data.end(), rows.begin(), rows.end());
      joined[index].shape = {1, end, results[index].shape.width};
    }
  }
  return joined;
}

struct Tally {
  int cut = 0, cutFixed = 0, wrong = 0;
  std::string firstWrong;
};

/// `tamper` may spoil each graph's row table.
Tally decodeRandomGraphs(int count, const std::function<void(fb::RowLink &)> &tamper = {}) {
  int seed = GTEST_FLAG_GET(random_seed);
  std::printf("replay with --gtest_random_seed=%d\n", seed);
  std::mt19937_64 random(seed);
  auto picture = [&](int64_t height) {
    Tensor tensor{{1, height, 1}, std::vector<int64_t>(height)};
    std::ranges::generate(tensor.data, [&] { return int64_t(random() % 199) - 99; });
    return tensor;
  };
  Tally tally;
  for (int number = 0; number < count; ++number) {
    RandomGraph made(random);
    auto fixed = number % 2 ? std::optional<int64_t>(1 + random() % 50) : std::nullopt;
    std::string text = made.text(fixed);
    Graph graph = std::move(*Graph::load(made.textOfKernels()));
    fb::SignatureT signature = signatureOf(*Graph::load(text));
    if (tamper)
      std::ranges::for_each(signature.rows->links, tamper);
    for (int attempt = 0; attempt < 4; ++attempt) {
      int64_t height = 1 + random() % 100;
      std::vector<Tensor> inputs{picture(height), picture(attempt % 2 ? height : 1)};
      std::vector<int64_t> scalars{int64_t(random() % 10), fixed.value_or(1 + random() % height)};
      auto shapes =
          evaluateSignature(signature, {std::array{inputs[0].shape, inputs[1].shape}, scalars});
      if (!shapes)
        continue;
      std::vector<Tensor> whole = *Interpreter(graph).decode(inputs, scalars);
      BandCutter cutter(signature, *shapes, scalars);
      for (int64_t wanted : {int64_t{2}, int64_t{5}, cutter.mostBands()}) {
        Result<Bands> bands = cutter.cut(wanted);
        tally.cut += bands && bands->count > 1;
        tally.cutFixed += bands && std::ranges::any_of(bands->fixedHeights, [](auto heights) {
                            return heights.second < heights.first;
                          });
        if ((!bands || decodeInBands(graph, inputs, *bands) != whole) && tally.wrong++ == 0)
          tally.firstWrong = joinText(height, " rows in ", wanted, " bands: ", text);
      }
    }
  }
  return tally;
}

TEST(Bands, GiveTheWholeDecodesBits) {
  Tally tally = decodeRandomGraphs(400);
  EXPECT_EQ(tally.wrong, 0) << tally.firstWrong;
  EXPECT_GT(tally.cut, 2400);
  EXPECT_GT(tally.cutFixed, 20);
}

TEST(Bands, HaveSeamsWithOneRowLessOverlap) {
  for (int64_t above : {0, 1}) {
    auto shorten = [&](fb::RowLink &link) {
      link = {link.before() - above,
              link.after() - (1 - above),
              link.result(),
              link.operand(),
              link.up(),
              link.down(),
              link.multiple(),
              link.start_scalar(),
              link.site(),
              link.name(),
              link.rule()};
    };
    EXPECT_GT(decodeRandomGraphs(40, shorten).wrong, 0);
  }
}

fb::SignatureT signatureWith(const std::string &operators) {
  const char *input =
      R"({"name": "x", "channels": 1, "lo": 0, "hi": 255, "max_h": 64, "max_w": 4})";
  const char *scalar = R"(, "scalars": [{"name": "n", "lo": 1, "hi": 4}])";
  return signatureOf(*Graph::load(graphText(operators, input, scalar)));
}

std::string obstacleIn(const fb::SignatureT &signature, int64_t height = 64) {
  Shape shape{1, height, 4};
  std::array<int64_t, 1> scalars{4};
  std::optional<BandObstacle> found =
      BandCutter(signature, *evaluateSignature(signature, {{&shape, 1}, scalars}), scalars)
          .obstacle();
  return found ? joinText(found->cause, "; ", found->remedy) : "";
}

std::string obstacleIn(const std::string &operators, int64_t height = 64) {
  return obstacleIn(signatureWith(operators), height);
}

/// Each row of the result reads three.
std::string blur(const char *from, const char *to) {
  return joinText(R"({"op": "max_pool", "in": [")", from, R"("], "out": [")", to,
                  R"("], "kernel": [3, 1], "pad": [1, 0, 1, 0]},)");
}

TEST(Bands, NameTheOperatorThatPreventsThem) {
  EXPECT_EQ(obstacleIn(opText("abs")), "");
  EXPECT_THAT(obstacleIn(opText("pad_rep", R"("multiple": 64)")),
              StartsWith("op:0 (pad_rep) reads too many of the picture's rows"));
  EXPECT_THAT(obstacleIn(R"({"op": "abs", "in": ["x"], "out": ["a"]},
                            {"op": "l2norm", "in": ["a"], "out": ["y"], "bits": 4})"),
              StartsWith("op:1 (l2norm) needs the whole plane; compute it in a graph of its own"));
  EXPECT_THAT(
      obstacleIn(opText("crop", R"("y": 0, "x": 0, "h": {"scalar": "n"}, "w": {"scalar": "n"})")),
      StartsWith("op:0 (crop, whose h is no scalar of its own) cannot be shortened; give its h"));
  EXPECT_EQ(obstacleIn(R"({"op": "max_pool", "in": ["x"], "out": ["a"], "kernel": [3, 1]},
                          {"op": "concat", "in": ["a", "a"], "out": ["f"]},
                          {"op": "warp", "in": ["a", "f"], "out": ["y"]})"),
            "op:2 (warp) reads too many of the picture's rows; clamp its flow");
  EXPECT_EQ(obstacleIn(R"({"op": "constant", "in": [], "out": ["c"], "shape": [1, 4, 1],
                           "data": [3, 5, 7, 9]},
                          {"op": "crop_to", "in": ["x", "c"], "out": ["y"]})"),
            "op:0 (constant) has the picture's rows, and cannot be shortened; pass it as an input");
}

TEST(Bands, AskForAnUpgradeOfABundleWithAnUnmarkedFixedHeight) {
  fb::SignatureT signature = signatureWith(
      opText("crop", R"("y": 0, "x": 0, "h": {"scalar": "n"}, "w": {"scalar": "n"})"));
  signature.shapes->expressions[signature.outputs[0]->height] = {4, 0, 0, fb::Operation::Constant};
  EXPECT_THAT(obstacleIn(signature), HasSubstr("--upgrade"));
}

TEST(Bands, DoNotBlameAnOperatorThatIsOnlyOnTheWay) {
  EXPECT_THAT(obstacleIn(R"({"op": "subpos_merge", "in": ["x", "x", "x", "x"], "out": ["a"]},)" +
                         blur("a", "b") + blur("b", "c") + blur("c", "d") +
                         R"({"op": "crop_to", "in": ["d", "x"], "out": ["y"]})"),
              StartsWith("op:4 (crop_to) joins planes that do not grow together"));
  for (int rows : {1, 9})
    EXPECT_THAT(obstacleIn(joinText(blur("x", "a"), R"({"op": "crop", "in": ["a"], "out": ["y"],
                                    "y": 0, "x": 0, "w": 1, "h": )",
                                    rows, "}")),
                StartsWith(joinText("op:1 (crop) drops ", 64 - rows, " of 64 rows")));
  EXPECT_THAT(obstacleIn(blur("x", "a") +
                         R"({"op": "pad", "in": ["a"], "out": ["y"], "pad": [0, 0, 900, 0]})"),
              StartsWith("op:1 (pad) adds 900 rows to every band"));
  EXPECT_EQ(obstacleIn(blur("x", "a") + R"({"op": "abs", "in": ["a"], "out": ["y"]})", 1), "");
}

TEST(Bands, IgnoreWhatNoResultUses) {
  for (const char *unused :
       {R"("op": "mean", "in": ["x"])", R"("op": "pad_rep", "in": ["x"], "multiple": 64)",
        R"("op": "crop", "in": ["x"], "y": 60, "x": 0, "h": 2, "w": 1)"})
    EXPECT_EQ(obstacleIn(joinText(opText("abs"), ", {", unused, R"(, "out": ["u"]})")), "");
}

TEST(Bands, LeaveWholeWhatIsOnlyRepeatedOverThem) {
  EXPECT_EQ(obstacleIn(R"({"op": "constant", "in": [], "out": ["c"], "shape": [1, 2, 1],
                           "data": [3, 5]},
                          {"op": "mean", "in": ["c"], "out": ["m"]},
                          {"op": "expand", "in": ["m", "x"], "out": ["y"]})"),
            "");
}

} // namespace
} // namespace waiops
