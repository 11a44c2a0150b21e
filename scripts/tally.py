"""Adds up JUnit reports into one line, and fails unless some test passed and none failed."""

import sys
from collections import Counter
from xml.etree import ElementTree


def verdict(case: ElementTree.Element) -> str:
    skipped = case.find("skipped")
    if skipped is not None:
        # ctest also reports a program that it cannot start as skipped.
        asked = case.get("status") != "notrun" or skipped.get("message", "").startswith("SKIP_")
        return "skipped" if asked else "failed"
    return "passed" if case.find("failure") is None and case.find("error") is None else "failed"


def main(reports: list[str]) -> int:
    cases = [case for report in reports for case in ElementTree.parse(report).iter("testcase")]
    count = Counter(map(verdict, cases))
    print(f"{count['passed']} passed, {count['failed']} failed, {count['skipped']} skipped")
    return 1 if count["failed"] or not count["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
