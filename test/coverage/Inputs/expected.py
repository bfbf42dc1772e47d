"""Compares an lcov file with the counts that are written in the sources: INFO SOURCE...

A comment such as `= 8 [3 5], name 8` gives its line's count, the ways of its branches, and the
function that starts there. The file must have those sources and lines, and no others.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path


def describe(record: str) -> dict[int, str]:
    """In the words of those comments."""
    fields = defaultdict(list)
    for line in record.splitlines():
        key, _, value = line.partition(":")
        fields[key].append(value.split(","))
    ways = defaultdict(list)
    for number, _, _, taken in fields["BRDA"]:
        ways[number].append(taken)
    lines = {
        int(number): count + (f" [{' '.join(ways[number])}]" if number in ways else "")
        for number, count in fields["DA"]
    }
    calls = {name: count for count, name in fields["FNDA"]}
    for number, name in fields["FN"]:
        lines[int(number)] += f", {name.replace(f'@{number}', '@LINE')} {calls[name]}"
    for total, key, column in (("L", "DA", 1), ("FN", "FNDA", 0), ("BR", "BRDA", 3)):
        hit = sum(each[column] not in "0-" for each in fields[key])
        assert fields[total + "F"] + fields[total + "H"] == [[str(len(fields[key]))], [str(hit)]]
    return lines


def main(info: str, *sources: str) -> int:
    records = re.findall(r"^SF:([^\n]*)\n(.*?)^end_of_record", Path(info).read_text(), re.M | re.S)
    found = {Path(path): describe(record) for path, record in records}
    faults = []
    for source in (Path(name).resolve() for name in sources):
        counted = found.pop(source, {})
        for number, line in enumerate(source.read_text().splitlines(), 1):
            comment = re.search(r"(?://|#) = (.*)", line)
            if (wanted := comment and comment[1]) != counted.get(number):
                faults.append(f"{source}:{number}: expected {wanted}, got {counted.get(number)}")
    faults += [f"{path}: was not expected" for path in found]
    print(*faults, sep="\n", end="")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
