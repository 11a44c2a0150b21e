#include "dialect/check/Walk.h"
#include "dialect/graph/MlirText.h"
#include "dialect/graph/Outline.h"
#include "test/dialect/GraphText.h"

#include <filesystem>
#include <fstream>
#include <set>

namespace waiops {
namespace {

std::string withMeta(std::string_view meta) {
  return graphText("", kByteInput, joinText(R"(, "meta": )", meta));
}

std::string withLo(std::string_view lo) {
  return graphText(opText("clamp", joinText(R"("lo": )", lo)));
}

std::string repeated(size_t count, auto spell) {
  std::string text;
  for (size_t index = 0; index < count; ++index)
    text += (index > 0 ? "," : "") + spell(index);
  return text;
}

TEST(Load, TakesAByteOrderMarkAndTrailingSpace) {
  EXPECT_EQ(verdictOn("\xef\xbb\xbf" + graphText("") + " \r\n"), "ok");
  EXPECT_THAT(verdictOn(graphText("") + " 1"), StartsWith("malformed at load:1"));
}

TEST(Load, KeepsIntegersOnBothSidesOfAWordsRange) {
  std::string meta = R"({"a":[1073741823,1073741824,-1073741823,-1073741824,"",true,4294967296]})";
  EXPECT_EQ(Graph::load(withMeta(meta))->meta(), meta);
}

TEST(Load, ChecksSyntaxInMetaToo) {
  EXPECT_EQ(verdictOn(withMeta(R"({"a": {"k": 1}, "b": {"k": 1}})")), "ok");
  EXPECT_THAT(verdictOn(withMeta(R"({"a": [{"k": 1, "\u006b": 2}]})")),
              StartsWith("malformed at load:1: the key 'k' is repeated"));
  EXPECT_THAT(verdictOn(withMeta("{\"a\": \"\xc0\x80\"}")), StartsWith("malformed at load:1"));
}

TEST(Load, Takes32LevelsOfNesting) {
  auto nested = [](size_t levels) {
    return withMeta(R"({"[": )" + std::string(levels - 2, '[') + std::string(levels - 2, ']') +
                    "}");
  };
  EXPECT_EQ(verdictOn(nested(32)), "ok");
  EXPECT_THAT(verdictOn(nested(33)), StartsWith("too_large at load:1"));
  EXPECT_THAT(verdictOn("?" + nested(33)), StartsWith("too_large at load:1"));
}

TEST(Load, TellsIntegersFromOtherNumbers) {
  for (const char *integer :
       {"-9223372036854775808", R"("-9223372036854775808")", "-0", R"("007")"})
    EXPECT_EQ(verdictOn(withLo(integer)), "ok") << integer;
  for (const char *far :
       {"9223372036854775808", "-9223372036854775809", R"("99999999999999999999")",
        "100000000000000000000000000000000000000000"})
    EXPECT_THAT(verdictOn(withLo(far)), StartsWith("field_range at load:4")) << far;
  for (const char *other : {"1.0", "1e2", "true", "null", R"("")", R"("-")", R"("+1")", R"(" 1")"})
    EXPECT_THAT(verdictOn(withLo(other)), StartsWith("malformed at load:3")) << other;
}

TEST(Load, GivesTheFirstStepThatFailsAnywhereInTheFile) {
  // Each is a fault of an earlier step than the one before it, and is put later in the file.
  const std::pair<std::string, std::string_view> faults[] = {
      {R"({"op": "div", "in": ["x", "x"], "out": ["y"]})", "unproven at load:8"},
      {R"({"op": "mean", "in": ["x"], "out": ["z"]})", "model_mismatch at load:7"},
      {R"({"op": "abs", "in": ["nothing"], "out": ["w"]})", "model_mismatch at load:6"},
      {repeated(65536, [](size_t) { return opText("abs"); }), "too_large at load:5"},
      {opText("mean", R"("round": "up")"), "field_range at load:4"},
      {opText("abs", R"("round": "floor")"), "malformed at load:3"},
      {opText("fft"), "unsupported at load:3"},
      {"{,}", "malformed at load:1"}};
  std::string ops;
  for (const auto &[fault, expected] : faults) {
    ops += (ops.empty() ? "" : ",") + fault;
    EXPECT_THAT(verdictOn(graphText(ops)), StartsWith(std::string(expected)));
  }
}

TEST(Load, HoldsPartsPastTheCapToTheEarlierSteps) {
  std::string most = repeated(65536, [](size_t) { return opText("abs"); });
  auto after = [&](const std::string &op) { return verdictOn(graphText(most + "," + op)); };
  EXPECT_THAT(verdictOn(graphText(most)), StartsWith("model_mismatch at load:6"));
  EXPECT_THAT(after(opText("rescale", R"("shift": [62])") + "," + opText("abs")),
              StartsWith("too_large at load:5: the graph has 65538 operators"));
  EXPECT_THAT(after(opText("rescale", R"("shift": [63])")),
              StartsWith("field_range at load:4: op 65536 (rescale): shift has 63"));
  EXPECT_THAT(verdictOn(graphText(opText("rescale", R"("shift": [63])") + "," + most)),
              StartsWith("field_range at load:4: op 0 (rescale): shift has 63"));
  EXPECT_THAT(after("{}"), StartsWith("malformed at load:3: op 65536"));
}

TEST(Load, TakesAnOperandForEachChannel) {
  auto concat = [](std::string_view last) {
    return verdictOn(graphText(
        joinText(R"({"op": "concat", "out": ["y"], "in": [)",
                 repeated(65536, [](size_t) { return std::string("\"x\""); }), last, "]}")));
  };
  EXPECT_EQ(concat(""), "ok");
  EXPECT_THAT(concat(R"(, "x")"), StartsWith("model_mismatch at load:6: op 0: in has 65537 names"));
  EXPECT_THAT(concat(R"(, "")"), StartsWith("field_range at load:4"));
  EXPECT_THAT(concat(", 1"), StartsWith("malformed at load:3"));
}

TEST(Load, ReadsTheFormatBeforeTheKeys) {
  EXPECT_THAT(verdictOn(R"({"format": "waiops/2", "new": 1})"),
              StartsWith("unsupported at load:2"));
  EXPECT_THAT(verdictOn(R"({"format": 1})"), StartsWith("malformed at load:2"));
  EXPECT_THAT(verdictOn("[]"), StartsWith("malformed at load:2"));
}

TEST(Load, SaysWhereAFaultIs) {
  EXPECT_EQ(verdictOn(graphText(opText("pad_rep"))),
            "malformed at load:3: op 0 (pad_rep): the key 'multiple' is missing");
  EXPECT_EQ(verdictOn(graphText(opText("take", R"("indices": 0)"))),
            "malformed at load:3: op 0 (take): indices has an integer where it must have an array");
  EXPECT_EQ(verdictOn(graphText(R"({"op": "abs", "in": ["x"], "out": ["y", "z"]})")),
            "model_mismatch at load:6: op 0 (abs): it has 2 results, and gives 1");
}

TEST(Load, KeepsANameFromReachingTheTerminal) {
  EXPECT_EQ(verdictOn(graphText(R"({"op": "abs", "in": ["\u001b[2J\n\u009bé"], "out": ["y"]})")),
            R"(model_mismatch at load:6: op 0 (abs): tensor '\x1b[2J\x0a\x9bé' is not defined )"
            "before it is used");
}

TEST(Load, CapsTheChannelsOfAllTensors) {
  auto copies = [](size_t count) {
    std::string ops = repeated(count - 1, [](size_t index) {
      return joinText(R"({"op": "div", "in": ["x", "x"], "out": ["t)", index, R"("]})");
    });
    return graphText(ops + "," + opText("abs"),
                     R"({"name": "x", "channels": 65536, "lo": 0, "hi": 1})");
  };
  EXPECT_THAT(verdictOn(copies(255)), StartsWith("unproven at load:8")); // so step 6 has passed
  EXPECT_THAT(verdictOn(copies(256)), StartsWith("too_large at load:6"));
}

TEST(Load, CapsThePairsOfChannelsOfAllProducts) {
  auto products = [](size_t count) {
    std::string ops = repeated(count, [](size_t index) {
      return joinText(R"({"op": "apply", "in": ["x", "x"], "out": ["t)", index, R"("]})");
    });
    return graphText(ops + "," + opText("mean"),
                     R"({"name": "x", "channels": 16384, "lo": 0, "hi": 1})");
  };
  EXPECT_THAT(verdictOn(products(4)), StartsWith("model_mismatch at load:7"));
  EXPECT_THAT(verdictOn(products(5)), StartsWith("too_large at load:6"));
}

TEST(Load, RefusesAFilePast2GiBUnread) {
  std::string path = testing::TempDir() + "waiops-sparse.wai";
  std::ofstream(path).close();
  std::filesystem::resize_file(path, (uint64_t{1} << 31) + 1);
  EXPECT_THAT(verdict(Graph::loadFile(path)), StartsWith("too_large at load:1"));
  std::filesystem::remove(path);
  EXPECT_EQ(Graph::loadFile(path).failure().code, Code::File);
}

TEST(Load, GivesTheCertificate) {
  std::string text = graphText(opText("rescale", R"("mul": [1, -4294967296])"),
                               R"({"name": "x", "channels": 2, "lo": 0, "hi": 3})");
  EXPECT_THAT(verdict(Graph::load(text, Profile::Acc32)), StartsWith("overflow at load:8"));
  Certificate certificate = Graph::load(text)->certificate();
  EXPECT_EQ(certificate.profile, Profile::Acc64);
  ASSERT_EQ(certificate.operators.size(), 1U);
  EXPECT_EQ(certificate.operators[0].op, "rescale");
  EXPECT_EQ(certificate.operators[0].results[0].name, "y");
  EXPECT_THAT(certificate.operators[0].results[0].channels,
              testing::ElementsAre(Interval{0, 3}, Interval{-12884901888, 0}));
}

std::string mlirText(std::string_view fields, std::string_view attributes = "") {
  return joinText("!x = !waiops.tensor<1, [0, 9]>\nwaiops.graph(%t0: !x) attributes {", attributes,
                  "} {\n%y = waiops.bucketize %t0 {", fields,
                  "} : (!x) -> !waiops.tensor<1>\nwaiops.output %y : !waiops.tensor<1>\n}");
}

TEST(FromMlir, NamesTensorsAndExpandsSplats) {
  Result<Graph> graph = Graph::fromMlir(mlirText("thresholds = dense<4> : tensor<3xi64>"));
  ASSERT_EQ(verdict(graph), "ok");
  EXPECT_THAT(graph->toJson(),
              HasSubstr(R"("in": ["t0"], "out": ["t1"], "thresholds": [4, 4, 4])"));
  EXPECT_THAT(graph->toMlir(), HasSubstr("dense_resource<op0_thresholds> : tensor<3xi8>"));
}

TEST(FromMlir, GivesTheCodeThatAFileWould) {
  EXPECT_THAT(verdict(Graph::fromMlir(mlirText("thresholds = dense<[2, 1]> : tensor<2xi8>"))),
              StartsWith("field_range at load:4: line 3"));
  EXPECT_THAT(verdict(Graph::fromMlir("waiops.graph(")), StartsWith("malformed at load:1"));
  EXPECT_THAT(verdict(Graph::fromMlir("module {}")), HasSubstr("must have one waiops.graph"));
}

TEST(FromMlir, HoldsAnOperatorToTheBoundsThatItDeclares) {
  auto declaring = [](std::string_view bound) {
    return verdict(Graph::fromMlir(joinText(
        "!x = !waiops.tensor<1, [-9, 3]> !y = !waiops.tensor<1, ", bound,
        ">\nwaiops.graph(%x: !x) { %y = waiops.abs %x : (!x) -> !y waiops.output %y : !y }")));
  };
  EXPECT_EQ(declaring("[-1, 9]"), "ok");
  EXPECT_THAT(declaring("[0, 8]"), StartsWith("unproven at load:8: line 2"));
}

TEST(FromMlir, TakesACommentInATypeThatCannotHideItsEnd) {
  auto commenting = [](std::string_view comment) {
    return verdict(
        Graph::fromMlir(joinText("!x = !waiops.tensor<1, // ", comment,
                                 "\n[0, 9]>\nwaiops.graph(%x: !x) { waiops.output %x : !x }")));
  };
  for (const char *comment : {"luma", R"("a > b")", "<y>", "x -> y"})
    EXPECT_EQ(commenting(comment), "ok") << comment;
  for (const char *comment : {"a > b", "a < b", "> <", R"(3")", R"("\")"})
    EXPECT_THAT(commenting(comment), HasSubstr("a comment inside")) << comment;
}

// The passes leave such marks on operators.
TEST(MlirText, DoesNotCountAKeyWithNoValueAsAnOperator) {
  auto screened = [](int64_t operators) {
    std::string text = "waiops.graph(%x: !x) {";
    while (operators-- > 0)
      text += "waiops.abs %x {waiops.marked, waiops.stored} : (!x) -> !x\n";
    return verdict(checkMlirText(text + "waiops.output %x : !x }"));
  };
  EXPECT_EQ(screened(ops::kMaxParts), "ok");
  EXPECT_THAT(screened(ops::kMaxParts + 1), StartsWith("too_large at load:5"));
}

TEST(Outline, RefusesTheDecodesThatTheShapeTableDoes) {
  std::string text = graphText(
      R"({"op": "crop", "in": ["x"], "out": ["c"], "y": {"scalar": "s"}, "x": 0, "h": 2, "w": 2},
         {"op": "pad", "in": ["x"], "out": ["y"], "pad": [8000, 8000, 0, 0]})",
      kByteInput, R"(, "scalars": [{"name": "s", "lo": 0, "hi": 2}])");
  Graph graph = std::move(*Graph::load(text));
  Walk walk(graph.listing());
  std::shared_ptr<const Outline> outline = *Outline::read(text);
  std::set<std::string> sites;
  for (int64_t side : {0, 1, 3, 192, 193})
    for (int64_t start : {0, 2, 3}) {
      const Shape shape{graph.inputs()[0].channels, side, side};
      DecodeArguments arguments{{&shape, 1}, {&start, 1}};
      Status admitted = outline->admits(arguments);
      EXPECT_EQ(verdict(admitted), verdict(walk.shapes(arguments)));
      sites.insert(admitted ? "" : admitted.failure().site);
    }
  EXPECT_THAT(sites, testing::ElementsAre("", "input:0", "op:0", "op:1", "scalar:0"));
}

TEST(FromMlir, TakesOnlyAJsonObjectForMeta) {
  for (const char *meta : {R"(meta = "[]")", R"(meta = "{}, \"max_elems\": 1")"})
    EXPECT_THAT(verdict(Graph::fromMlir(mlirText("thresholds = dense<1> : tensor<1xi8>", meta))),
                StartsWith("malformed"));
}

} // namespace
} // namespace waiops
