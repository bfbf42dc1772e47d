"""Writes a self-checking program that holds cusim's compiler to nvcc's.

Each expression is compiled twice: as ordinary CUDA, and by nvcc to PTX, which then becomes the
text of an asm statement. The two must give the same bits. That tests what the host cannot: which
overload a name picks, which products are fused, and what a cast does out of range.
"""

import argparse
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

NVCC = [
    "nvcc",
    "-arch=sm_80",
    "-ptx",
    "-w",
    "--expt-relaxed-constexpr",
    f"-I{Path(__file__).parent}",
]
FUNCTION = re.compile(
    r"^(?:\.\w+ )*\.(?:entry|func)\s*(?:\((?P<result>[^)]*)\))?\s*(?P<name>\w+)\s*"
    r"\((?P<parameters>[^)]*)\)\s*\{(?P<body>.*?)\}\s*(?=^\.(?:visible|func|weak)|\Z)",
    re.MULTILINE | re.DOTALL,
)
TABLE = re.compile(r"^\.global \.align (\d+) \.b8 (\w+)\[\d+\] = (\{.*\});", re.MULTILINE)
MEMORY = re.compile(r"\.(?:param|local) (?:\.align \d+ )?\.\w+ (\w+)(?:\[(\d+)\])?")
CALL = re.compile(r"call(?:\.uni)?\s*(?:\((\w+)\),)?\s*(\w+),\s*\(([^)]*)\)")


@dataclass
class Function:
    parameters: list[str]  # the result first, if it has one
    statements: list[str]


def read_functions(ptx: str) -> dict[str, Function]:
    ptx = re.sub(r"//.*|\.pragma.*", "", ptx)
    return {
        found["name"]: Function(
            [name for name, _ in MEMORY.findall((found["result"] or "") + found["parameters"])],
            [" ".join(text.split()) for text in re.split(r"(?<=[;:])\s*\n", found["body"])],
        )
        for found in FUNCTION.finditer(ptx)
    }


class Inliner:
    """Flattens a kernel and its callees. Parameters and local arrays go to one buffer, `frame`."""

    def __init__(self, functions: dict[str, Function]) -> None:
        self.functions = functions
        self.lines: list[str] = []
        self.frame_bytes = 16  # the kernel's two pointers
        self.copies = 0

    def add(self, name: str, arguments: list[int]) -> None:
        function = self.functions[name]
        offsets = dict(zip(function.parameters, arguments, strict=True))
        self.copies += 1
        prefix = f"L{self.copies}"
        self.lines.append("{")
        for statement in function.statements:
            self.add_statement(statement.replace("$L__", prefix), offsets, f"{prefix}_end")
        self.lines += [f"{prefix}_end:", "}"]

    def add_statement(self, text: str, offsets: dict[str, int], end: str) -> None:
        if declared := MEMORY.search(text):
            offsets[declared[1]] = self.frame_bytes
            self.frame_bytes += (int(declared[2] or 8) + 15) // 16 * 16
            self.lines.append(text[: declared.start()])
        elif call := CALL.search(text):
            names = re.findall(r"\w+", f"{call[1] or ''} {call[3]}")
            self.add(call[2], [offsets[name] for name in names])
        else:
            text = re.sub(
                r"\.param(\..*\[)(\w+)\+?(\d*)\]",
                lambda found: f".local{found[1]}frame+{offsets[found[2]] + int(found[3] or 0)}]",
                text,
            )
            text = re.sub(
                r"mov(\.u64 %\w+), (__local_depot\d+)",
                lambda found: f"add{found[1]}, frame, {offsets[found[2]]}",
                text,
            )
            self.lines.append(text.replace("ret;", f"bra {end};"))


def as_assembly(functions: dict[str, Function], number: int) -> str:
    inliner = Inliner(functions)
    inliner.add(f"expression_{number}", [0, 8])
    text = "".join(f'\n  "{line.replace("%", "%%")}\\n"' for line in inliner.lines if line)
    return f"THROUGH_NVCC({number}, {inliner.frame_bytes},{text})"


def compile_to_ptx(source: str, options: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "expressions.cu")
        path.write_text(source)
        command = [*NVCC, *options, str(path), "-o", "-"]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expressions", type=Path, help="separated by semicolons")
    options, nvcc_options = parser.parse_known_args()

    text = re.sub(r"//.*", "", options.expressions.read_text())
    expressions = [" ".join(each.split()) for each in text.split(";") if each.strip()]
    source = '#include "expressions.cuh"\n' + "".join(
        f"EXPRESSION({number}, {each})\n" for number, each in enumerate(expressions)
    )
    ptx = compile_to_ptx(source, nvcc_options)
    functions = read_functions(ptx)

    print(source + '#include "through_nvcc.cuh"')
    for alignment, name, values in TABLE.findall(ptx):
        print(f"__device__ __align__({alignment}) unsigned char {name}[] = {values};")
    for number in range(len(expressions)):
        print(as_assembly(functions, number))
    print("int main() {")
    for number, each in enumerate(expressions):
        print(f'  compare("{each}", expression_{number}, through_nvcc_{number});')
    print("  return finish();\n}")


if __name__ == "__main__":
    main()
