"""A lit test for each page, and a skipped one for each block that this machine cannot run."""

from pathlib import Path

import lit.formats
import lit.Test
import snippets


def machine_of(config):
    root = Path(config.source_root)
    python = config.python or str(root / ".deps" / "python" / "bin" / "python")
    features = frozenset(config.available_features)
    return snippets.Machine(root, Path(config.build_root), python, features, config.environment)


class Pages(lit.formats.ShTest):
    def getTestsInDirectory(self, suite, path, lit_config, config):
        yield from super().getTestsInDirectory(suite, path, lit_config, config)
        if path[-1] != "docs":
            return
        machine = machine_of(config)
        for page in snippets.pages(machine.root):
            name = str(page.relative_to(machine.root))
            blocks = snippets.parse(page)
            for block in [None] * bool(blocks) + [b for b in blocks if machine.lacks(b)]:
                label = f"{name}:{block.line}" if block else name
                test = lit.Test.Test(suite, (*path, label), config, file_path=str(page))
                test.page, test.block = page, block
                yield test

    def execute(self, test, lit_config):
        if not hasattr(test, "page"):
            return super().execute(test, lit_config)
        machine = machine_of(test.config)
        if test.config.unsupported:
            return lit.Test.Result(lit.Test.UNSUPPORTED, "the build is sanitised")
        if test.block:
            lacking = ", ".join(machine.lacks(test.block))
            return lit.Test.Result(lit.Test.UNSUPPORTED, f"not run, for want of: {lacking}")
        passed, log = snippets.run_page(test.page, machine)
        return lit.Test.Result(lit.Test.PASS if passed else lit.Test.FAIL, log)
