# RUN: env PYTHONPATH=%S/Inputs %python %s %build %t
"""The runner of snippets fails the pages that it should."""

import os
import sys
from pathlib import Path

import snippets

build, root = map(Path, sys.argv[1:])
root.mkdir(exist_ok=True)
(root / "source.py").write_text("if True:\n    a = 1\n    b = 2\n")
machine = snippets.Machine(root, build, sys.executable, frozenset({"python"}), dict(os.environ))


def fault_of(*blocks):
    page = root / "page.md"
    page.write_text("".join(f"Some words.\n\n```{block}\n```\n" for block in blocks))
    passed, log = snippets.run_page(page, machine)
    return None if passed else log[log.rindex("page.md") :]


assert not fault_of(
    "sh\necho 2 > number\nexport WORD=three",
    "python\nn = int(open('number').read())",
    "sh status=3\ntest $WORD = three && exit 3",
    "python\nassert n == 2",
    "json file=a/b.json\n{}",
    "sh\ntest -s a/b.json",
    "sh needs=full\nfalse",
    "python quote=source.py\na = 1\nb = 2",
    "c\nint main(void) { return 0; }",
    "text\nwaiops run MODEL -i FILE [--digest]\nwaiops: a message",
)
for blocks, words in [
    (["sh\ntrue", "sh\nfalse | true\ntrue"], "page.md:8: error: its status is 1"),
    (["sh status=3\ntrue"], "is 0, and not 3"),
    (["python\nassert False"], "status is 1"),
    (["python\nimport os; os._exit(0)"], "status is -1"),
    (["c\nint main(void) { return 5; }"], "status is 5"),
    (["c\nint main(void) { int unused; }"], "does not compile"),
    (['json\n{"format": "waiops/1"}'], "status is 3"),
    (["json\n{"], "Expecting"),
    (["mlir\nwaiops.absent"], "status is 1"),
    (["\ntrue"], "must name one of"),
    (["sh need=gpu\ntrue"], "the options are"),
    (["sh needs=full\nif true"], "syntax error"),
    (["python needs=absent_module\nif"], "invalid syntax"),
    (["text\nwaiops run a.json"], "belongs in an sh block"),
    (["text\nwaiops run MODEL [--fast]"], "has no flag --fast"),
    (["c file=unused.c\nint x;"], "no other block uses"),
    (["python quote=source.py\na = 2"], "not a part of"),
]:
    fault = fault_of(*blocks)
    assert fault and words in fault, (blocks, fault)
