"""Runs a layer with its tile pinned, against the interpreter."""

from layers import LoweringTest, graph, plan_of, plans_in, table

# More than one tile each way, and a partial one at each end.
SIDES = (9, 35)


class TileLoopTest(LoweringTest):
    target = "vulkan-matrix-sg8"

    def check(self, tile, channels, ops, lo=-128, hi=127, sides=SIDES):
        model = self.write("model.json", graph(ops, channels, lo, hi, sides=sides))
        tiles = table(self.entry(model, self.target, tile))
        self.assertEqual(plans_in(self.with_tiles(model, self.target, tiles)), [plan_of(tile)])
        picture = self.picture(channels, sides, lo, hi)
        flags = ("--mode", "tiled", "--tiles", self.write("tiles.json", tiles))
        self.assert_exact(model, picture, self.target, *flags)
