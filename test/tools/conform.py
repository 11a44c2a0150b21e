# RUN: env PYTHONPATH=%S/Inputs %python %s
import json
import unittest
from pathlib import Path
from xml.etree import ElementTree

from programs import ACCUMULATE, ProgramTest, identity, row, vector

CONFORM = ("waiops", "conform", "--device", "interp")


class Conform(ProgramTest):
    def lines(self, *vectors, name="v.jsonl"):
        return self.write(name, "".join(json.dumps(one) + "\n" for one in vectors))

    def tally(self, *arguments, status=0):
        done = self.call(*CONFORM, *arguments, "--json", status=status)
        self.reports = done.stderr.splitlines()[1:]
        return json.loads(done.stdout)

    def test_the_tally(self):
        wide = {"id": "wide", "graph": identity(1, 0, 2**40), "load": "ok", "profile": "acc64"}
        broken = {"id": "broken", "graph": b"{".hex(), "load": "malformed", "decodes": []}
        tally = self.tally(self.lines(vector(), wide, broken), "--modes", "acc32,wide")
        self.assertEqual(tally.pop("forms")["guarded"], {"ops": 0, "vectors": 0})
        modes = {"wide": {"vectors": 2, "decodes": 3}, "acc32": {"vectors": 1, "decodes": 3}}
        self.assertEqual(tally.pop("modes"), modes)
        counts = {"vectors": 3, "decodes": 6, "refusals": 2, "load_refused": 1}
        self.assertEqual(tally, counts | {"cpu": 0, "mismatches": 0, "errors": 0})

    def test_every_key_is_checked(self):
        def expecting(decode, expect):
            changed = vector()
            changed["decodes"][decode]["expect"] = expect
            return changed

        for changed, report in [
            (vector(load="overflow"), "load at acc64: expected overflow, got ok"),
            (vector(graph="00"), "load at acc64: expected ok, got malformed at load:1"),
            (vector(profile="acc64"), "profile: got acc32, expected acc64"),
            (vector(bounds=[[[0, 99]]]), "'y', channel 0: got [0, 100], expected [0, 99]"),
            (vector(bounds=[]), "bounds: got 1 output, expected 0"),
            (expecting(0, {"outputs": []}), "decode 0: got 1 output, expected 0"),
            (expecting(0, {"outputs": [row(1)]}), "the shape is (1, 1, 3), expected (1, 1, 1)"),
            (expecting(0, {"refuse": "too_large"}), "expected too_large, got outputs"),
            (expecting(1, {"refuse": "too_large"}), "expected too_large, got field_range"),
            (expecting(1, {"refuse": "field_range", "site": "op:0"}), "at op:0, got field_range"),
            (expecting(1, {"outputs": []}), "decode 1: expected outputs, got field_range"),
            (
                expecting(2, {"outputs": [row(2, 0, 0)]}),
                "mismatch: sums, mode wide: decode 2, output 0 'y': at (0, 0, 1), element 1: "
                "got 3, expected 0; 2 of 3 differ",
            ),
        ]:
            with self.subTest(report):
                tally = self.tally(self.lines(changed), "--modes", "wide", status=1)
                self.assertEqual(tally["mismatches"], 1)
                self.assertIn(report, self.reports[0])

    def test_a_sequence_stops_at_its_first_mismatch_and_the_limit_caps_only_reports(self):
        wrong = vector()
        wrong["decodes"][0]["expect"] = wrong["decodes"][2]["expect"] = {"outputs": [row(0, 0, 0)]}
        tally = self.tally(self.lines(wrong), "--limit", "2", status=1)
        self.assertEqual((tally["mismatches"], tally["decodes"]), (5, 5))
        self.assertEqual(self.reports[2:], ["waiops: 3 reports left out; --limit allows more"])

    def test_a_graph_object_reaches_the_loader_as_written(self):
        graph = ACCUMULATE.read_text().replace("\n", "")
        for text, load in [
            (graph.replace('"lo": 0', '"lo": 0, "lo": 0'), "malformed"),
            (graph.replace('"hi": 9', f'"hi": {2**64}'), "field_range"),
            (graph[:-1] + ', "meta": {"graph": ' + "[" * 40 + "]" * 40 + "}}", "too_large"),
            (graph[:-1] + r', "meta": {"a": "}\"}"}}', "ok"),
        ]:
            self.tally(
                self.write("v.jsonl", f'{{"id": "graph", "graph": {text}, "load": "{load}"}}')
            )

    def test_files_run_in_name_order_and_shards_cover_them_once(self):
        for name in "b", "a", "sub/c":
            self.lines(vector(id=name, profile="acc64"), name=f"all/{name}.jsonl")
        self.write("all/README", "not vectors")

        def ids(*flags):
            self.tally("all", *flags, status=1)
            return [line.split()[2].rstrip(",") for line in self.reports]

        self.assertEqual(ids("--threads", "3"), ["a", "b", "sub/c"])
        self.assertEqual([ids("--shard", f"{k}/2") for k in "120"], [["a", "sub/c"], ["b"], ["b"]])
        self.assertEqual(ids("--only", "/c"), ["sub/c"])

    def test_byte_order_mark_blank_lines_and_crlf(self):
        line = json.dumps(vector())
        file = self.write("V.JSONL", f"\ufeff{line}\r\n\r\n \t\n{line}")
        self.assertEqual(self.tally(file)["vectors"], 2)

    def test_junit_keeps_names_as_text(self):
        file = self.lines(vector(), vector(id='<b a="&">\x1b', profile="acc64"))
        self.tally(file, "--junit", "report.xml", status=1)
        suite = ElementTree.parse("report.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("2", "1"))
        found = [(case.get("name"), [child.tag for child in case]) for case in suite]
        self.assertEqual(found, [("sums", []), (r'<b a="&">\x1b', ["failure"])])

    def test_bad_lines_are_errors_with_their_place(self):
        for bad, pattern in [
            ([], "must be a JSON object"),
            (vector(bound=[]), "unknown key 'bound'"),
            (vector(id=7), '"id" must be'),
            (vector(graph="0g"), "hex"),
            (vector(load="fine"), "'fine' is not a refusal code"),
            (vector(profile="acc16"), "not a profile"),
            (vector(decodes=[{"inputs": [row(1)]}]), r'decodes\[0\]: "expect" is missing'),
            (vector(decodes=[{"inputs": [[1]]}]), r"decodes\[0\]: inputs\[0\]: a tensor is"),
        ]:
            self.fails(
                2, "v.jsonl:2: not a vector: .*" + pattern, *CONFORM, self.lines(vector(), bad)
            )
        self.fails(2, "v.jsonl:1: .*not JSON", *CONFORM, self.write("v.jsonl", '{"graph": {"'))

    def test_finding_nothing_is_an_error(self):
        Path("empty").mkdir()
        self.fails(2, "no vectors in 'empty'", *CONFORM, "empty")
        self.fails(2, "no vectors in", *CONFORM, self.write("blank.jsonl", "\n"))
        self.fails(2, "cannot read 'absent'", *CONFORM, "absent")
        self.fails(2, "no vectors have", *CONFORM, self.lines(vector()), "--only", "absent")
        self.fails(2, "--shard is K/N", *CONFORM, "v.jsonl", "--shard", "3/2")
        done = self.call(*CONFORM, self.write("one.jsonl", vector()), "--shard", "9/9")
        self.assertIn("warning: the shard 9/9 gets none", done.stderr)
        self.fails(2, "unknown mode", *CONFORM, "v.jsonl", "--modes", "wide,fast")


unittest.main()
