"""Random `__host__ __device__` programs with no undefined behaviour, for arithmetic.cuh to compare.

A program mixes values that are the same for a whole block, values linear in the thread index (some
about to wrap around) and arbitrary ones, since the interpreter holds each kind differently. Each
statement is one line, or a pair of braces, that can be deleted: that is how to reduce a failure.
"""

from dataclasses import dataclass, replace
from random import Random

INTEGERS = ["u32"] * 6 + ["i32"] * 5 + ["u64", "i64"] * 2 + ["u8", "i8", "u16", "i16"]
RARE = ["bool", "u128", "i128"]
REALS = ["float", "float", "double"]
EDGES = [0, 1, 2, 3, 4, 7, 8, 31, 32, 33, 100, 127, 255, 256, 1000, 32767, 65535, 1 << 24]
EDGES += [2**31 - 40, 2**31 - 1, 2**31, 2**32 - 70, 2**32 - 1, 2**32, 2**63 - 9, 2**64 - 1]
REAL_EDGES = ["0.0", "-0.0", "0.5", "1.0", "-2.5", "0.1", "3e9", "1e-40", "-1e30", "16777217.0"]
DIVISORS = ["2", "3", "4", "7", "10", "32", "64", "1000", "-8", "-641", "0x80000000u"]
BLOCK_SIZES = [1, 7, 32, 33, 50, 64, 96, 100, 128, 255, 256, 257, 300]
COMPARISONS = ["==", "!=", "<", "<", "<=", ">", ">="]
CELLS = 8  # of each array that a thread may write; as in arithmetic.cuh


@dataclass(frozen=True)
class Scope:
    variables: tuple[tuple[str, str], ...]  # type and name
    counters: tuple[str, ...] = ()
    callees: tuple[str, ...] = ()
    in_loop: bool = False
    depth: int = 0


class Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.pick = random.choice
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def any_type(self) -> str:
        return self.pick(RARE if self.chance(0.06) else REALS if self.chance(0.2) else INTEGERS)

    def constant(self, kind: str) -> str:
        if kind in REALS:
            return f"{kind}({self.pick(REAL_EDGES)})"
        return f"{kind}({self.pick(EDGES) if self.chance(0.6) else self.random.randrange(12)}ull)"

    def index(self, scope: Scope, count: int) -> str:
        return f"u32({self.expression(scope, self.pick(INTEGERS), 1)}) % {count}"

    def cell(self, scope: Scope) -> tuple[str, str]:
        """The type and text of a piece of memory that belongs to this thread."""
        index = self.index(scope, CELLS)
        return self.pick(
            [
                ("u32", f"local[{index}]"),
                ("u32", f"t.shared[{index} * t.size + t.id]"),
                ("u32", f"t.shared[{self.random.randrange(CELLS)} * t.size + t.id]"),
                ("u32", f"t.global[t.id * {CELLS} + {index}]"),
                ("u8", f"t.bytes[{index} * t.size + t.id]"),
                ("i16", f"record.shorts[{self.index(scope, 3)}]"),
                ("u64", "record.wide"),
            ]
        )

    def leaf(self, scope: Scope, kind: str) -> str:
        roll = self.random.random()
        if roll < 0.15:
            return self.constant(kind)
        if roll < 0.45:
            names = ["t.id"] * 4 + ["t.block", "t.size", "t.argument", *scope.counters * 2]
            return f"{kind}({self.pick(names)})"
        alike = [variable for variable in scope.variables if variable[0] == kind]
        source, name = self.pick(alike if alike and self.chance(0.6) else scope.variables)
        return self.convert(name, source, kind)

    @staticmethod
    def convert(text: str, source: str, kind: str) -> str:
        if source == kind:
            return text
        if source in REALS and kind not in REALS:
            return f"{kind}(to_integer({text}))"
        return f"{kind}({text})"

    def condition(self, scope: Scope, depth: int = 1) -> str:
        roll = self.random.random()
        if roll < 0.15 and depth:
            sides = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
            return f"({sides[0]} {self.pick(['&&', '||', '!='])} {sides[1]})"
        if roll < 0.35:
            return f"({self.index(scope, self.random.randrange(2, 5))} == 0)"
        if roll < 0.5:
            return f"(t.id {self.pick(COMPARISONS)} {self.pick(BLOCK_SIZES)} / 2)"
        kind = self.any_type()
        left, right = self.expression(scope, kind, depth), self.expression(scope, kind, 0)
        return f"({left} {self.pick(COMPARISONS)} {right})"

    def expression(self, scope: Scope, kind: str, depth: int) -> str:
        if depth == 0 or self.chance(0.15):
            return self.leaf(scope, kind)
        if kind == "bool":
            return self.condition(scope, depth - 1)
        roll = self.random.random()
        if roll < 0.15:
            source = self.any_type()
            return self.convert(self.expression(scope, source, depth - 1), source, kind)
        if roll < 0.21:
            return f"{kind}({self.cell(scope)[1]})"
        if roll < 0.27:
            table = self.pick(["words", "chars", "longs"])
            step = self.pick(["t.id", "t.id", "-i32(t.id)", "3 * t.id", "i8(t.id)", "t.block"])
            return f"{kind}(t.{table}[i32({step}) + i32({self.index(scope, 16)})])"
        a, b = self.expression(scope, kind, depth - 1), self.expression(scope, kind, depth - 1)
        if roll < 0.35:
            return f"({self.condition(scope, 0)} ? {a} : {b})"
        return self.real_operation(a, b) if kind in REALS else self.integer_operation(kind, a, b)

    def real_operation(self, a: str, b: str) -> str:
        if self.chance(0.75):
            return f"({a} {self.pick('++--**/')} {b})"
        if self.chance(0.3):
            return f"fma({a}, {b}, {a})"
        return f"{self.pick(['sqrt', 'fabs', 'floor', 'rint', '-'])}({a})"

    def integer_operation(self, kind: str, a: str, b: str) -> str:
        bits = int(kind[1:])
        wrapping = f"u{max(bits, 32)}"
        roll = self.random.random()
        if roll < 0.6:
            return f"{kind}({wrapping}({a}) {self.pick('+++--**&|^')} {wrapping}({b}))"
        if roll < 0.85:
            count = f"(u32({b}) % {bits})" if self.chance(0.3) else self.random.randrange(bits)
            shifted = f"{wrapping}({a}) <<" if self.chance(0.5) else f"{a} >>"
            return f"{kind}({f'{a} ^ ' * self.chance(0.2)}{shifted} {count})"
        if roll < 0.93:
            return f"{kind}({a} {self.pick('/%')} {self.pick(DIVISORS)})"
        return f"{kind}({a} {self.pick('/%')} divisor<{kind}>({b}))"

    def block(self, scope: Scope, count: int) -> list[str]:
        inner = replace(scope, depth=scope.depth + 1)
        return ["  " + line for _ in range(count) for line in self.statement(inner)]

    def loop(self, scope: Scope) -> list[str]:
        i = self.name("k")
        few = self.index(scope, 5)
        header = self.pick(
            [
                f"u32 {i} = 0, n = {few}; {i} < n; {i}++",
                f"u32 {i} = 0; {i} < 2 + t.block; {i}++",
                f"i32 {i} = {few}; {i} >= 0; {i}--",
                f"u32 {i} = t.id; {i} < 2 * t.size + 9; {i} += t.size + 3",
                f"u64 {i} = t.id + 0xffffff80ull; {i} < 0x100000020; {i} += 64",
            ]
        )
        inner = replace(scope, counters=(*scope.counters, i), in_loop=True)
        return [f"for ({header}) {{", *self.block(inner, self.random.randint(1, 4)), "}"]

    def compound(self, scope: Scope) -> list[str]:
        roll = self.random.random()
        if roll < 0.4:
            return self.loop(scope)
        if roll < 0.87:
            lines = [
                f"if {self.condition(scope)} {{",
                *self.block(scope, self.random.randint(1, 3)),
            ]
            if self.chance(0.5):
                lines += ["} else {", *self.block(scope, self.random.randint(1, 2))]
            return [*lines, "}"]
        lines = [f"switch ({self.index(scope, 6)}) {{"]
        for label in self.random.sample(["default", *(f"case {n}" for n in range(6))], 3):
            lines += [f"{label}:;", *self.block(scope, 1), *["  break;"] * self.chance(0.7)]
        return [*lines, "}"]

    def statement(self, scope: Scope) -> list[str]:
        if scope.depth < 4 and self.chance(0.45 / scope.depth):
            return self.compound(scope)
        kind, name = self.pick(scope.variables)
        roll = self.random.random()
        if roll < 0.2 and scope.in_loop:
            return [f"if {self.condition(scope)} {self.pick(['break', 'break', 'continue'])};"]
        if roll < 0.23 and scope.depth > 1 and self.chance(0.3):
            return [f"if {self.condition(scope)} return mix(hash, {name});"]
        if roll < 0.35:
            return [f"hash = mix(hash, {name});"]
        if roll < 0.48:
            cell_type, cell = self.cell(scope)
            return [f"{cell} {self.pick(['=', '^='])} {self.expression(scope, cell_type, 1)};"]
        if roll < 0.54 and scope.callees:
            values = f"{self.expression(scope, 'u32', 1)}, {self.expression(scope, 'i64', 1)}"
            return [f"hash ^= {self.pick(scope.callees)}(t, record, {values});"]
        if roll < 0.57:
            return [f"record = turn(record, {self.expression(scope, 'u32', 1)});"]
        if roll < 0.7 and kind not in REALS and kind != "bool":
            return [f"{name} = {self.integer_operation(kind, name, self.leaf(scope, kind))};"]
        return [f"{name} = {self.expression(scope, kind, self.random.randint(0, 2))};"]

    def function(self, name: str, callees: tuple[str, ...], statements: int) -> list[str]:
        scope = Scope((("u32", "a"), ("i64", "b")), callees=callees)
        qualifiers = self.pick(["CALLED", "INLINED"])
        lines = [
            f"{qualifiers} u64 {name}(Thread t, Record record, u32 a, i64 b) {{",
            f"  u64 hash = 0; u32 local[{CELLS}] = {{a, 1, 2}};",
        ]
        for _ in range(statements // 2):
            kind, variable = self.any_type(), self.name("v")
            sources = [self.leaf(scope, kind), f"{kind}(t.id + {self.constant('u64')})"]
            lines += [f"  {kind} {variable} = {self.pick(sources)};"]
            scope = replace(scope, variables=(*scope.variables, (kind, variable)))
        lines += self.block(scope, statements)
        kept = [variable for _, variable in scope.variables if self.chance(0.8)]
        kept += ["record.wide", "record.shorts[1]", f"local[a % {CELLS}]"]
        return [*lines, *(f"  hash = mix(hash, {value});" for value in kept), "  return hash;", "}"]


def kernel(seed: int) -> tuple[list[str], str]:
    """The definitions of one kernel, and the statement of main that checks it."""
    writer = Writer(Random(seed))
    helpers = tuple(f"helper{seed}" for _ in range(writer.chance(0.3)))
    lines = [line for helper in helpers for line in writer.function(helper, (), 3)]
    lines += writer.function(f"program{seed}", helpers, writer.random.randint(4, 9))
    size, argument = writer.pick(BLOCK_SIZES), writer.pick(EDGES) % 2**32
    return lines, f"compare<program{seed}>({seed}, {size}, {argument}u);"
