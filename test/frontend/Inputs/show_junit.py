"""Prints the counts of a JUnit report, and a line for each of its tests, in order of name."""

import sys
from xml.etree import ElementTree

for suite in ElementTree.parse(sys.argv[1]).getroot():
    print("{tests} tests, {failures} failures, {errors} errors".format_map(suite.attrib))
    lines = []
    for case in suite:
        verdicts = [f"{part.tag} {part.get('type') or part.get('message', '')}" for part in case]
        lines.append(
            f"{case.get('classname')}: {case.get('name')}: {''.join(verdicts) or 'passed'}"
        )
    print("\n".join(sorted(lines)).encode("ascii", "backslashreplace").decode())
