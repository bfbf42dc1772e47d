"""Checks a trace against its format, and prints a summary for FileCheck."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

INSTRUCTION_KEYS = {"kernel", "block", "thread", "file", "line", "op", "ir", "result"}


def refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def parse(text: str) -> Any:
    return json.loads(text, parse_constant=refuse_constant)


def check_jsonl(text: str) -> None:
    assert text.endswith("\n")
    records = [parse(line) for line in text.splitlines()]
    assert records[0] == {"event": "trace", "version": 1}
    instructions = [record for record in records if "event" not in record]
    for record in instructions:
        assert record.keys() >= INSTRUCTION_KEYS, record
        assert "address" in record or record["op"] not in ("load", "store", "atomicrmw"), record
    print("records", len(records))
    print("kernels", *sorted({record["kernel"] for record in instructions}))
    print("blocks", *sorted({record["block"][0] for record in instructions}))
    print("threads", len({tuple(record["thread"]) for record in instructions}))
    for name, count in sorted(
        Counter(record.get("event") for record in records if "event" in record).items()
    ):
        print("event", name, count)


def check_perfetto(text: str) -> None:
    """The trace event format needs named tracks, and slices that do not partly overlap."""
    processes: dict[int, str] = {}
    threads: dict[int, str] = {}
    busy_until: dict[int, int] = {}
    for event in parse(text)["traceEvents"]:
        if event["ph"] == "M":
            names = processes if event["name"] == "process_name" else threads
            names[event["tid"]] = event["args"]["name"]
            continue
        track = f"{processes[event['pid']]}, {threads[event['tid']]}"
        assert event["ph"] in ("X", "i", "B", "E"), event
        assert event["ts"] >= busy_until.get(event["tid"], 0), event
        end = busy_until[event["tid"]] = event["ts"] + (event["dur"] if event["ph"] == "X" else 0)
        if event["cat"] in ("wait", "launch", "copy", "cluster-pass"):
            print(f"{track}: {event['name']} for {event['dur']} until {end}")


if __name__ == "__main__":
    check = check_jsonl if sys.argv[1] == "jsonl" else check_perfetto
    check(Path(sys.argv[2]).read_text(encoding="utf-8"))
