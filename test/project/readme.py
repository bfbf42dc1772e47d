"""Runs the commands of a page's ```console blocks, and checks the output that it shows.

A command follows "$ ". The lines below it must appear in its output, in order; "..." in them stands
for any text. Those that follow the debugger's prompt are also its input. Commands run in a scratch
folder that looks like a checkout.

    readme.py PAGE CHECKOUT BUILD
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# These need the network or root, or would run this test again.
NOT_RUN = re.compile(r"(git clone|cd cusim|sudo|pip|scripts/(test|setup|build)|\.ci/run)\b")
FINDINGS_STATUS = 66
PROMPT = "(cusim) "


def commands(page: str) -> list[tuple[str, list[str]]]:
    found = []
    for block in re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        for part in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *shown = part.splitlines()
            found.append((command, shown))
    return found


def problem(command: str, shown: list[str], folder: str) -> str | None:
    typed = "".join(f"{line.removeprefix(PROMPT)}\n" for line in shown if line.startswith(PROMPT))
    run = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        input=typed.encode(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output = run.stdout.decode()
    shows_finding = any(": error: " in line for line in shown)
    if run.returncode != 0 and not (shows_finding and run.returncode == FINDINGS_STATUS):
        return f"exit status {run.returncode}\n{output}"
    remaining = iter(output.splitlines())
    for line in shown:
        pattern = ".*".join(re.escape(piece.strip()) for piece in line.split("..."))
        if line.strip(" .") and not any(re.fullmatch(pattern, real.strip()) for real in remaining):
            return f"this line is not in the output: {line}\n{output}"
    return None


def main(page: Path, checkout: Path, build: Path) -> int:
    runnable = [entry for entry in commands(page.read_text()) if not NOT_RUN.match(entry[0])]
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scripts").mkdir()
        Path(folder, "scripts/run").symlink_to(build / "bin/cusim-run")
        Path(folder, "build").symlink_to(build)
        Path(folder, "examples").symlink_to(checkout / "examples")
        for command, shown in runnable:
            if message := problem(command, shown, folder):
                print(f"$ {command}\n{message}")
                failures += 1
    print(f"{len(runnable)} commands, {failures} wrong")
    return 1 if failures or not runnable else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
