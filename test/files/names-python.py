# REQUIRES: python
# RUN: %venv %s
"""An exception or a warning shows a model's names as text."""

import unittest

import numpy as np
from programs import identity

import waiops

NAME = "\x1b[2J\u202e\r"


class Names(unittest.TestCase):
    def test_exceptions_and_warnings(self):
        graph = identity(1, 0, 9, meta={"io": {NAME: {"scale": 1, "zero": 0}}})
        graph["inputs"][0]["name"] = graph["outputs"][0] = NAME
        model = waiops.load(graph, device="interp")
        with self.assertRaises(waiops.Refusal) as raised:
            model(np.zeros((2, 1, 1), int))
        with self.assertWarns(waiops.ClampWarning) as warned:
            model(np.full((1, 1, 1), 99.0))
        for text in str(raised.exception), str(warned.warning), repr(model):
            self.assertTrue(text.isprintable(), text)
        self.assertIn("[2J", str(raised.exception))


unittest.main()
