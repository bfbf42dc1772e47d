"""Random kernels of index arithmetic, for launches of random shapes.

These aim at what depends on where a thread is: values that are affine or weighted in its number,
small blocks that run together, and accesses that are contiguous, in rows, strided, scattered or to
the fields of structures, up to an array's ends.
"""

import random

INDICES = ("i32", "i32", "u32", "i64", "u64")
ELEMENTS = ("u8", "u16", "u32", "u32", "u64", "uint4")
RECORDS = tuple(f"Record<{field}, {count}>" for field in ELEMENTS[:-1] for count in (2, 3, 4, 5))
CONSTANTS = (1, 1, 2, 3, 4, 7, 8, 16, 31, 32, 33, 64, 100, 255, 256, 1000)
EDGES = (0x7FFFFF80, 0x80000000, 0xFFFFFF80, 0x3FFFFFC0, 0xFFFF)
BLOCKS = (
    *((x, 1, 1) for x in (1, 2, 7, 16, 32, 33, 48, 64, 100, 128, 256, 257, 300, 512)),
    *((x, y, 1) for x, y in ((1, 9), (4, 4), (8, 8), (16, 16), (32, 2), (32, 9), (5, 7), (17, 19))),
    *((x, y, 1) for x, y in ((2, 64), (8, 32), (16, 3), (24, 8), (32, 6), (64, 4), (32, 16))),
    (8, 8, 4),
    (4, 4, 4),
    (3, 2, 5),
    (1, 1, 40),
)
POSITIONS = (
    "t.thread.x",
    "t.thread.x",
    "t.thread.y",
    "t.block.x",
    "t.block.x * t.size.x + t.thread.x",
    "t.block.x * t.size.x + t.thread.x",
    "t.block.y * t.size.y + t.thread.y",
    "t.thread.y * t.size.x + t.thread.x",
    "t.local % 32",
    "t.local / 16",
    "t.thread.z + t.block.z",
    "t.grid.x * t.size.x",
    "t.local",
    "t.global",
    "t.bound",
)
# Each gives every thread an element of its own.
PLACES = ("t.global", "i32(t.global)", "t.total - 1 - t.global", "t.transposed()", "t.tiled()")


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names: list[str] = []
        self.count = 0
        self.record = self.random.choice(RECORDS)

    def index(self, kind: str, depth: int) -> str:
        choose = self.random.choice
        if depth == 0:
            return f"{kind}({choose([*POSITIONS, *self.names * 3])})"
        unsigned = "u" + kind[1:]
        a, b = self.index(kind, depth - 1), self.index(kind, self.random.randrange(depth))
        constant = choose(CONSTANTS)
        forms = [
            f"{unsigned}({a}) {choose('+-')} {constant}",
            f"{unsigned}({a}) {choose('+-')} {b}",
            f"{unsigned}({a}) {choose('+-')} {b}",
            f"{unsigned}({a}) * {constant} + {b}",
            f"{constant} - {unsigned}({a})",
            f"{unsigned}({a}) + {choose(EDGES)}u",
            f"{unsigned}({a}) << {choose((1, 2, 5, 24))}",
            f"{a} {choose('/%&^|')} {constant}",
            f"{a} {choose('&^|')} {b}",
            f"{unsigned}({a}) * t.bound + {b}",
            f"{a} {choose('/%')} {kind}(t.bound)",
            f"{a} >> {choose((1, 3, 5, 8))}",
            f"{choose(('lesser', 'greater'))}({a}, {b})",
            f"{self.condition()} ? {a} : {b}",
            self.index(choose(INDICES), depth - 1),
        ]
        return f"{kind}({choose(forms)})"

    def condition(self) -> str:
        kind = self.random.choice(INDICES)
        relation = self.random.choice(("<", "<", "<=", ">", ">=", "==", "!="))
        limit = self.random.choice((self.index(kind, 0), self.random.choice(CONSTANTS)))
        return f"{self.index(kind, self.random.choice((0, 0, 1)))} {relation} {limit}"

    def declare(self, kind: str) -> tuple[str, str]:
        self.count += 1
        name = f"v{self.count}"
        line = f"{kind} {name} = {self.index(kind, self.random.randrange(3))};"
        self.names.append(name)
        return name, line

    def access(self, size: str, statement: str) -> list[str]:
        """The statement uses the index @, and runs where that is within the size."""
        kind = self.random.choice(INDICES)
        name, line = self.declare(kind)
        offset = self.random.choice((0, 0, 0, 1, -1, 32, -128))
        index = f"{kind}(u{kind[1:]}({name}) + {offset})" if offset else name
        return [line, f"if (u64({index}) < {size}) {statement.replace('@', index)};"]

    def statement(self, depth: int, shared: str | None) -> list[str]:
        choose = self.random.choice
        element = choose(ELEMENTS)
        others = (
            "own",
            "write",
            "count",
            "value",
            "read record",
            "write record",
            "read pair",
            "read row",
        )
        form = choose(("read",) * 3 + others + ("if", "for") * depth)
        if form == "read" and shared and self.random.random() < 0.6:
            return self.access("t.threads", f"hash = mix(hash, (({shared} *)t.shared)[@])")
        if form == "read":
            return self.access(
                f"t.bytes / sizeof({element})", f"hash = mix(hash, t.in<{element}>()[@])"
            )
        if form == "read record":
            record = choose(RECORDS)
            return self.access(
                f"t.bytes / sizeof({record})", f"hash = mix_record(hash, t.in<{record}>()[@])"
            )
        if form == "read pair":
            array = f"t.in<{choose(ELEMENTS[:-1])}>()"
            return self.access(
                f"t.bytes / sizeof(*{array}) - 1",
                f"hash = mix_pair(hash, {array}[@], {array}[@ + 1])",
            )
        if form == "read row":
            self.count += 1
            row, owner = f"row{self.count}", choose(("t.local / 32", "t.local / 16", "t.block.x"))
            start = f"t.in<u8>()[{owner}] % 100"
            return [
                f"const {element} *{row} = t.in<{element}>() + {start};",
                *self.access(f"t.bytes / sizeof({element}) - 99", f"hash = mix(hash, {row}[@])"),
            ]
        if form == "write record":
            plane = self.random.randrange(len(PLACES))
            return [
                f"t.records<{self.record}>({plane})[{PLACES[plane]}] = {self.record}::of(hash);"
            ]
        if form == "own":
            return self.access("12", "hash = mix(hash, own[@]), own[(@ + 5) % 12] = hash")
        if form == "write":
            plane = self.random.randrange(len(PLACES))
            return [f"t.out<{element}>({plane})[{PLACES[plane]}] = spread<{element}>(hash);"]
        if form == "count":
            amount, add = choose(("1", "u32(hash)")), choose(("add", "add", "add_by_comparing"))
            return self.access("bins", f"{add}(&t.counts{choose((32, 64))}[@], {amount})")
        if form == "value":
            name, line = self.declare(choose(INDICES))
            return [line, f"hash = mix(hash, {name});"]
        outer = list(self.names)
        if form == "if":
            head = [f"if ({self.condition()}) {{"]
            tail = [choose(("", "", "return;")), "}"]
        else:
            kind, name = choose(INDICES), f"k{self.count}_{depth}"
            start, step = choose((("t.global", "t.total"), ("t.local", "t.threads"), ("0", "97")))
            head = [f"for ({kind} {name} = {start}; {name} < {kind}(t.bound); {name} += {step}) {{"]
            tail = [f"if ({self.condition()}) break;" if self.random.random() < 0.3 else "", "}"]
            self.names += [name, name]
        body = self.statements(depth - 1, shared)
        self.names = outer
        return [*head, *(f"  {line}" for line in body), *tail]

    def statements(self, depth: int, shared: str | None) -> list[str]:
        count = self.random.randrange(2, 5)
        return [line for _ in range(count) for line in self.statement(depth, shared)]


def kernel(seed: int) -> tuple[list[str], str]:
    writer = Writer(seed)
    choose = writer.random.choice
    shared = choose((None, None, *ELEMENTS[:-1]))
    lines = [f"struct Kernel{seed} {{", f"  using Shared = {shared or 'void'};"]
    lines.append(f"  using Own = {choose(ELEMENTS[:-1])};")
    for phase, readable in (("before", None), ("after", shared)):
        writer.names = []
        lines.append(f"  INLINED void {phase}(const Thread &t, u64 &hash, Own *own) {{")
        lines += [
            *(f"    {line}" for line in writer.statements(2, readable) if line.strip()),
            "  }",
        ]
    lines.append("};")
    launches = [
        f"{{{{{choose((1, 2, 3, 9, 20))}, {choose((1, 1, 2))}, {choose((1, 1, 1, 2))}}}, "
        f"{{{', '.join(map(str, choose(BLOCKS)))}}}, {choose((1, 31, 32, 100, 256, 777))}}}"
        for _ in range(4)
    ]
    return lines, f"compare<Kernel{seed}>({seed}, {{{', '.join(launches)}}});"
