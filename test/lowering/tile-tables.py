# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Which entries of a tile table are taken, and for which sizes."""

import re
import unittest
from pathlib import Path

from layers import LoweringTest, conv, graph, op, plan_of, plans_in, table

TARGET = "vulkan-matrix"
WINDOW = [conv("x", "y", 64, 64, (3, 3))]
UNEVEN_PHASES = [conv("x", "y", 64, 16, (3, 3), name="conv_transpose", stride=[2, 2])]
GRAM = [op("gram", "x x", "y")]
DEEP = [conv("x", "y", 528, 16)]

# Pairs of a tile that is taken, and its nearest relative that no kernel can be made from.
LIMITS = {
    "columns of a thread": (WINDOW, "fragments=4", "fragments=8"),
    "a power of two": (WINDOW, "fragments=2", "fragments=3"),
    "threads": (WINDOW, "down=8", "down=9"),
    "shared memory": (WINDOW, "rounds=8", "rounds=64"),
    "stages and rounds": (WINDOW, "stages=2", "stages=2 rounds=2"),
    "a batch divides a stage": (WINDOW, "batch=2", "batch=2 stages=2"),
    "persistent passes": (WINDOW, "persistent=1 rounds=2", "persistent=1 passes=2"),
    "persistent stages": (WINDOW, "persistent=1", "persistent=1 stages=2"),
    "rolled": (WINDOW, "rolled=1", "rolled=1 batch=1"),
    "a unit stays in one phase": (UNEVEN_PHASES, "across=2", "fragments=2"),
    "a batch needs even phases": (UNEVEN_PHASES, "stages=2", "batch=1"),
    "each row has its weights": (GRAM, "across=2", "rows=2"),
    "a thread for each quad": (DEEP, "stages=2", "stages=1"),
}


class TileTables(LoweringTest):
    def model(self, ops=WINDOW, sides=(16, 16)):
        return self.write("model.json", graph(ops, 528 if ops is DEEP else 64, sides=sides))

    def plans(self, model, *entries):
        return plans_in(self.with_tiles(model, TARGET, table(*entries)))

    def test_limits_of_a_tile(self):
        for name, (ops, fits, does_not) in LIMITS.items():
            with self.subTest(name):
                model = self.model(ops)
                entry = self.entry(model, TARGET, fits)
                self.assertEqual(self.plans(model, entry), [plan_of(fits)])
                self.assertEqual(self.plans(model, entry | {"tile": does_not}), self.plans(model))

    def test_entries_for_something_else_are_ignored(self):
        model = self.model()
        entry, untuned = self.entry(model, TARGET, "rows=3"), self.plans(model)
        self.assertNotEqual(self.plans(model, entry), untuned)
        changes = [{"machine": "dot"}, {"layer": "depth=1"}]
        changes += [{"tile": tile} for tile in ("rows=0", "rows=3x", "rows=3 planes=1")]
        for change in changes:
            with self.subTest(change):
                self.assertEqual(self.plans(model, entry | change), untuned)

    def test_a_copy_for_each_range_of_sizes(self):
        model = self.model(sides=(32, 32))
        small = self.entry(model, TARGET, "rows=3")
        large = small | {"sites": 2048, "tile": "rows=5"}
        program = self.with_tiles(model, TARGET, table(large, small))
        self.assertEqual(plans_in(program), [plan_of("rows=3"), plan_of("rows=5")])
        self.assertEqual(len(set(re.findall(r" when (%\w+)", program))), 2)
        self.assertIn('waiops.size "units"', program)

        program = self.with_tiles(model, TARGET, table(large | {"tile": "rows=3"}, small))
        self.assertEqual(plans_in(program), [plan_of("rows=3")])
        self.assertNotIn(" when ", program)

    def test_no_copy_for_sizes_that_cannot_come(self):
        # The copies meet at 4224 sites on 132 compute units, and so at 32 on one.
        for width, tiles in ((32, ["rows=3"]), (33, ["rows=3", "rows=5"])):
            model = self.model(sides=(3, width + 2))
            small = self.entry(model, TARGET, "rows=3")
            large = small | {"sites": 34848, "tile": "rows=5"}
            self.assertEqual(self.plans(model, small, large), [plan_of(tile) for tile in tiles])

    def test_copies_share_weights_that_are_in_the_same_order(self):
        model = self.model(sides=(32, 32))
        small = self.entry(model, TARGET, "rows=3")
        for tile, packers in (("rows=5", 1), ("fragments=2", 2)):
            tiles = table(small, small | {"sites": 2048, "tile": tile})
            program = self.with_tiles(model, TARGET, tiles, "--waiops-pack-weights")
            self.assertEqual(program.count('"initialise"'), packers, tile)

    def test_candidates_differ(self):
        model, choose = self.model(), "--waiops-choose-tiles=height=16 width=16 candidate="
        plans = [plans_in(self.lower(model, TARGET, f"{choose}{rank}")) for rank in range(3)]
        self.assertEqual(len(set(map(str, plans))), 3)

    def test_the_flag_reaches_the_kernels(self):
        model = self.model()
        tiles = self.write("tiles.json", table(self.entry(model, TARGET, "down=7")))
        self.call(
            "waiops-translate",
            model,
            "--emit-spirv",
            "--target",
            TARGET,
            "-o",
            "out",
            "--tiles",
            tiles,
        )
        text = "".join(self.call("spirv-dis", path).stdout for path in Path("out").glob("*-y.spv"))
        self.assertIn(f"LocalSize {7 * 32} 1 1", text)

    def test_bad_tables(self):
        model = self.model()
        entry = {"machine": "dot", "layer": "depth=1", "sites": 1, "tile": "rows=1"}
        for content, message in (
            ("{", "is not JSON"),
            ({"tiles": []}, 'needs "format": "waiops-tiles/1"'),
            (table() | {"format": "waiops-tiles/2"}, 'needs "format": "waiops-tiles/1"'),
            (table(entry, entry | {"sites": 0}), "entry 1 of the tile table needs"),
            (table(entry | {"tile": 4}), "entry 0 of the tile table needs"),
        ):
            with self.subTest(content):
                tiles = self.write("tiles.json", content)
                self.fails(
                    2,
                    message,
                    "waiops-translate",
                    model,
                    "--emit-bundle",
                    "--target",
                    TARGET,
                    "--tiles",
                    tiles,
                    "-o",
                    "out.waib",
                )


unittest.main()
