"""Writes an LLVM module that checks instructions which C++ cannot spell, at any width.

Each operation gets a table of operands and results. The results are worked out here, from the LLVM
Language Reference, with Python's exact integers and fractions. The kernel `check` runs every row,
as scalars and as vectors, and prints the rows that differ and then the number of operations.

    ir_tables.py integers|floats
"""

import itertools
import math
import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

ROWS = 64  # one for each thread


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    precision: int = 0  # of a floating-point type, with the hidden bit

    @property
    def suffix(self) -> str:
        return "bf16" if self.name == "bfloat" else f"{'f' if self.precision else 'i'}{self.bits}"


def integer(bits: int) -> Type:
    return Type(f"i{bits}", bits)


FLOATS = [
    Type("half", 16, 11),
    Type("bfloat", 16, 8),
    Type("float", 32, 24),
    Type("double", 64, 53),
]


@dataclass
class Operation:
    """`text` computes %r from %a, %b and %c. In it T, R and B are the operand, result and boolean
    types, and S the operand type's suffix. `model` works on bits; None leaves a row out."""

    text: str
    operand: Type
    result: Type
    model: Callable[[int, int, int], int | None]


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def integer_values(bits: int) -> list[int]:
    ones = (1 << bits) - 1
    pattern = 0x9E3779B97F4A7C15F39CC0605CEDC835
    return [
        v & ones for v in (0, 1, bits - 1, ones >> 1, 1 << (bits - 1), ones, pattern, ones // 7)
    ]


def integer_operations(bits: int) -> Iterator[Operation]:
    kind, top = integer(bits), 1 << bits
    least, most = -(top // 2), top // 2 - 1

    def s(value: int) -> int:
        return signed(value, bits)

    def quotient(a: int, b: int) -> int:
        return math.trunc(Fraction(s(a), s(b)))

    def divides(a: int, b: int) -> bool:
        return b != 0 and quotient(a, b) <= most

    def call(name: str, operands: str) -> str:
        return f"%r = call T @llvm.{name}.S({operands})"

    one, two, three = "T %a", "T %a, T %b", "T %a, T %b, T %c"
    models: dict[str, Callable[[int, int, int], int | None]] = {
        "%r = add T %a, %b": lambda a, b, c: a + b,
        "%r = sub T %a, %b": lambda a, b, c: a - b,
        "%r = mul T %a, %b": lambda a, b, c: a * b,
        "%r = xor T %a, %b": lambda a, b, c: a ^ b,
        "%r = udiv T %a, %b": lambda a, b, c: a // b if b else None,
        "%r = urem T %a, %b": lambda a, b, c: a % b if b else None,
        "%r = sdiv T %a, %b": lambda a, b, c: quotient(a, b) if divides(a, b) else None,
        "%r = srem T %a, %b": lambda a, b, c: a - quotient(a, b) * b if divides(a, b) else None,
        "%r = shl T %a, %b": lambda a, b, c: a << b if b < bits else None,
        "%r = lshr T %a, %b": lambda a, b, c: a >> b if b < bits else None,
        "%r = ashr T %a, %b": lambda a, b, c: s(a) >> b if b < bits else None,
        "%r = freeze T %a": lambda a, b, c: a,
        "%p = icmp slt T %a, %b\n%r = select B %p, T %c, T %a": (
            lambda a, b, c: c if s(a) < s(b) else a
        ),
        call("smin", two): lambda a, b, c: min(a, b, key=s),
        call("smax", two): lambda a, b, c: max(a, b, key=s),
        call("umin", two): lambda a, b, c: min(a, b),
        call("umax", two): lambda a, b, c: max(a, b),
        call("abs", one + ", i1 false"): lambda a, b, c: abs(s(a)),
        call("ctpop", one): lambda a, b, c: a.bit_count(),
        call("ctlz", one + ", i1 false"): lambda a, b, c: bits - a.bit_length(),
        call("cttz", one + ", i1 false"): lambda a, b, c: (a & -a or top).bit_length() - 1,
        call("bitreverse", one): lambda a, b, c: int(f"{a:0{bits}b}"[::-1], 2),
        call("fshl", three): lambda a, b, c: (a * top + b) << c % bits >> bits,
        call("fshr", three): lambda a, b, c: (a * top + b) >> c % bits,
        call("uadd.sat", two): lambda a, b, c: min(a + b, top - 1),
        call("usub.sat", two): lambda a, b, c: max(a - b, 0),
        call("sadd.sat", two): lambda a, b, c: max(least, min(s(a) + s(b), most)),
        call("ssub.sat", two): lambda a, b, c: max(least, min(s(a) - s(b), most)),
    }
    if bits % 16 == 0:
        models[call("bswap", one)] = lambda a, b, c: int.from_bytes(
            a.to_bytes(bits // 8, "big"), "little"
        )
    yield from (Operation(text, kind, kind, model) for text, model in models.items())

    def compare(sign: str, name: str) -> Operation:
        read, holds = s if sign == "s" else int, getattr(operator, name)
        text = f"%r = icmp {sign}{name} T %a, %b"
        return Operation(text, kind, integer(1), lambda a, b, c: holds(read(a), read(b)))

    def overflow(sign: str, name: str) -> Operation:
        read, apply = s if sign == "s" else int, getattr(operator, name)
        text = f"%p = call {{T, B}} @llvm.{sign}{name}.with.overflow.S({two})\n"
        text += "%r = extractvalue {T, B} %p, 1"

        def model(a: int, b: int, _: int) -> bool:
            exact: int = apply(read(a), read(b))
            return exact != read(exact % top)

        return Operation(text, kind, integer(1), model)

    def three_way(sign: str) -> Operation:
        read = s if sign == "s" else int
        text = f"%r = call R @llvm.{sign}cmp.Q.S({two})"
        return Operation(
            text, kind, integer(8), lambda a, b, c: (read(a) > read(b)) - (read(a) < read(b))
        )

    yield from map(three_way, "su")
    yield from (compare("", name) for name in ("eq", "ne"))
    yield from (compare(sign, name) for sign in "su" for name in ("lt", "le", "gt", "ge"))
    yield from (overflow(sign, name) for sign in "su" for name in ("add", "sub", "mul"))
    for other in map(integer, (1, 13, 32, 40, 64, 100, 128)):
        if other.bits < bits:
            yield Operation("%r = trunc T %a to R", kind, other, lambda a, b, c: a)
        elif other.bits > bits:
            yield Operation("%r = zext T %a to R", kind, other, lambda a, b, c: a)
            yield Operation("%r = sext T %a to R", kind, other, lambda a, b, c: s(a))


def exponent_bias(kind: Type) -> int:
    return (1 << (kind.bits - kind.precision - 1)) - 1


def decode(kind: Type, bits: int) -> Fraction:
    """The value of a finite number."""
    exponent, fraction = divmod(bits % (1 << (kind.bits - 1)), 1 << (kind.precision - 1))
    significand = fraction + (bool(exponent) << (kind.precision - 1))
    scale = Fraction(2) ** (max(exponent, 1) - exponent_bias(kind) - kind.precision + 1)
    return significand * scale * (-1 if bits >> (kind.bits - 1) else 1)


def encode(kind: Type, value: Fraction | int) -> int:
    """Rounds to the nearest number, ties to even, or to infinity."""
    size, bias = abs(Fraction(value)), exponent_bias(kind)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent = max(exponent - (size < Fraction(2) ** exponent), 1 - bias) if size else 1 - bias
    significand = round(size / Fraction(2) ** (exponent - kind.precision + 1))
    magnitude = ((exponent + bias - 1) << (kind.precision - 1)) + significand
    return min(magnitude, (2 * bias + 1) << (kind.precision - 1)) | (value < 0) << (kind.bits - 1)


def float_values(kind: Type) -> list[int]:
    just_over_one = 1 + Fraction(2) ** (1 - kind.precision)
    near_a_tie = 1 + Fraction(1, 2**11) + Fraction(1, 2**40)  # for half, if not rounded twice
    values = (just_over_one, near_a_tie, Fraction(-5, 2), Fraction(1, 10), Fraction(7, 2))
    return [3, encode(kind, 60000), encode(kind, -300), *(encode(kind, v) for v in values)]


def float_operations(kind: Type) -> Iterator[Operation]:
    Exact = Callable[[Fraction, Fraction, Fraction], Fraction | int]

    def rounded(text: str, exact: Exact, result: Type = kind) -> Operation:
        def model(*operands: int) -> int | None:
            value = exact(*(decode(kind, operand) for operand in operands))
            if not result.precision:
                return int(value)
            return encode(result, value) if value else None  # a fraction has no sign of zero

        return Operation(text, kind, result, model)

    def call(name: str, count: int = 1) -> str:
        return f"%r = call T @llvm.{name}.S({', '.join(['T %a', 'T %b', 'T %c'][:count])})"

    def root(a: Fraction) -> Fraction:
        return Fraction(math.isqrt(int(max(a, Fraction(0)) * 4**1200)), 2**1200)

    def away(a: Fraction) -> int:
        return math.trunc(a + Fraction(1 if a > 0 else -1, 2))

    models: dict[str, Exact] = {
        "%r = fadd T %a, %b": lambda a, b, c: a + b,
        "%r = fsub T %a, %b": lambda a, b, c: a - b,
        "%r = fmul T %a, %b": lambda a, b, c: a * b,
        "%r = fdiv T %a, %b": lambda a, b, c: a / b,
        "%r = frem T %a, %b": lambda a, b, c: a - math.trunc(a / b) * b,
        "%r = fneg T %a": lambda a, b, c: -a,
        call("fma", 3): lambda a, b, c: a * b + c,
        "%n = fneg T %a\n" + call("fma", 3).replace("%a", "%n"): lambda a, b, c: c - a * b,
        "%n = fneg T %c\n" + call("fma", 3).replace("%c", "%n"): lambda a, b, c: a * b - c,
        call("sqrt"): lambda a, b, c: root(a),
        call("fabs"): lambda a, b, c: abs(a),
        call("copysign", 2): lambda a, b, c: abs(a) * b / abs(b),
        call("floor"): lambda a, b, c: math.floor(a),
        call("ceil"): lambda a, b, c: math.ceil(a),
        call("trunc"): lambda a, b, c: math.trunc(a),
        call("round"): lambda a, b, c: away(a),
    }
    for name in ("rint", "nearbyint", "roundeven"):
        models[call(name)] = lambda a, b, c: round(a)
    for name in ("num", "imum", "imumnum"):
        models[call("min" + name, 2)] = lambda a, b, c: min(a, b)
        models[call("max" + name, 2)] = lambda a, b, c: max(a, b)
    yield from (rounded(text, exact) for text, exact in models.items())

    def compare(order: str, name: str) -> Operation:
        holds = getattr(operator, name)
        return rounded(f"%r = fcmp {order}{name} T %a, %b", lambda a, b, c: holds(a, b), integer(1))

    yield from (compare(o, name) for o in "ou" for name in ("eq", "ne", "lt", "le", "gt", "ge"))

    def class_bit(a: Fraction) -> int:
        normal = abs(a) >= Fraction(2) ** (1 - exponent_bias(kind))
        return (256 if normal else 128) if a > 0 else (8 if normal else 16)

    def is_of_class(mask: int) -> Operation:
        text = f"%r = call B @llvm.is.fpclass.S(T %a, i32 {mask})"
        return rounded(text, lambda a, b, c: bool(class_bit(a) & mask), integer(1))

    yield from map(is_of_class, (8, 128, 256, 128 + 8, 1023 - 256))
    yield rounded("%r = call R @llvm.llrint.Q.S(T %a)", lambda a, b, c: round(a), integer(64))
    for other in FLOATS:
        if other.bits != kind.bits:
            name = "fpext" if other.bits > kind.bits else "fptrunc"
            yield rounded(f"%r = {name} T %a to R", lambda a, b, c: a, other)

    def conversions(whole: Type) -> Iterator[Operation]:
        top = 1 << whole.bits
        for sign, least, most in (("u", 0, top - 1), ("s", -top // 2, top // 2 - 1)):

            def to_integer(a: int, *_: int, least: int = least, most: int = most) -> int | None:
                value = math.trunc(decode(kind, a))
                return value if least <= value <= most else None

            def saturated(a: int, *_: int, least: int = least, most: int = most) -> int:
                return max(least, min(math.trunc(decode(kind, a)), most))

            def to_float(a: int, *_: int, least: int = least) -> int:
                return encode(kind, signed(a, whole.bits) if least else a)

            yield Operation(f"%r = fpto{sign}i T %a to R", kind, whole, to_integer)
            yield Operation(f"%r = call R @llvm.fpto{sign}i.sat.Q.S(T %a)", kind, whole, saturated)
            yield Operation(f"%r = {sign}itofp T %a to R", whole, kind, to_float)

    for bits in (8, 19, 32, 64, 128):
        yield from conversions(integer(bits))


def rows_of(operation: Operation) -> list[tuple[int, ...]]:
    kind = operation.operand
    values = float_values(kind) if kind.precision else integer_values(kind.bits)
    rows: list[tuple[int, ...]] = []
    for (i, a), (j, b) in itertools.product(enumerate(values), repeat=2):
        c = values[(3 * i + j + 1) % len(values)]
        if (result := operation.model(a, b, c)) is not None:
            rows.append((a, b, c, result % (1 << operation.result.bits)))
    return list(itertools.islice(itertools.cycle(rows), ROWS + 2))


def checker(number: int, operation: Operation, lanes: int) -> str:
    """A function that checks one row, or `lanes` consecutive rows as a vector."""

    def shape(name: str) -> str:
        return f"<{lanes} x {name}>" if lanes > 1 else name

    operand, result = operation.operand, operation.result
    lines = [f"define void @check{number}.{lanes}(i32 %row) noinline {{"]
    for column, (name, kind) in enumerate(zip("abce", [operand] * 3 + [result], strict=True)):
        whole, value = f"i{kind.bits}", "poison"
        for lane in range(lanes):
            cell = f"%{name}{lane}"
            lines += [
                f"{cell}.p = getelementptr [4 x i128], ptr getelementptr ([4 x i128], "
                f"ptr @rows{number}, i32 {lane}), i32 %row, i32 {column}",
                f"{cell} = load {whole}, ptr {cell}.p, align 16",
            ]
            if lanes > 1:
                lines += [
                    f"{cell}.v = insertelement {shape(whole)} {value}, {whole} {cell}, i32 {lane}"
                ]
            value = f"{cell}.v" if lanes > 1 else cell
        lines += [f"%{name} = bitcast {shape(whole)} {value} to {shape(kind.name)}"]

    prefix = f"v{lanes}" if lanes > 1 else ""
    names = {"T": shape(operand.name), "R": shape(result.name), "B": shape("i1")}
    names |= {"S": prefix + operand.suffix, "Q": prefix + result.suffix}
    text = "".join(names.get(letter, letter) for letter in operation.text)
    whole = shape(f"i{result.bits}")
    message = text.replace("\n", "; ").replace("%", "") + " fails in row %d\n\0"
    escaped = message.replace("\n", "\\0A").replace("\0", "\\00")
    return "\n".join(
        [
            *lines,
            text,
            f"%actual = bitcast {names['R']} %r to {whole}",
            f"%differs = icmp ne {whole} %actual, {value}",
            f"%set = bitcast {names['B']} %differs to i{lanes}",
            f"%any = icmp ne i{lanes} %set, 0",
            f"call void @say(i1 %any, ptr @message{number}.{lanes}, i32 %row)",
            "ret void\n}",
            f'@message{number}.{lanes} = constant [{len(message)} x i8] c"{escaped}"',
        ]
    )


PRELUDE = r"""target triple = "nvptx64-nvidia-cuda"
@done = constant [15 x i8] c"%d operations\0A\00"
declare i32 @vprintf(ptr, ptr)
define void @say(i1 %wanted, ptr %format, i32 %number) noinline {
  %arguments = alloca i32
  br i1 %wanted, label %print, label %end
print:
  store i32 %number, ptr %arguments
  call i32 @vprintf(ptr %format, ptr %arguments)
  br label %end
end:
  ret void
}"""


def main(family: str) -> None:
    if family == "integers":
        widths = (1, 5, 8, 16, 24, 32, 48, 64, 65, 96, 128)
        operations = [operation for bits in widths for operation in integer_operations(bits)]
    else:
        operations = [operation for kind in FLOATS for operation in float_operations(kind)]

    print(PRELUDE)
    calls = []
    for number, operation in enumerate(operations):
        rows = [", ".join(f"i128 {value}" for value in row) for row in rows_of(operation)]
        table = ", ".join(f"[4 x i128] [{row}]" for row in rows)
        print(f"@rows{number} = constant [{len(rows)} x [4 x i128]] [{table}], align 16")
        for lanes in (1, 3):
            print(checker(number, operation, lanes))
            calls.append(f"call void @check{number}.{lanes}(i32 %row)")
    print("define ptx_kernel void @check() {", "%row = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()")
    print(*calls, "%first = icmp eq i32 %row, 0", sep="\n")
    print(f"call void @say(i1 %first, ptr @done, i32 {len(operations)})\nret void\n}}")


if __name__ == "__main__":
    main(sys.argv[1])
