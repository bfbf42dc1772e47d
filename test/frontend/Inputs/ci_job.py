"""Plays a CI service: runs the job of docs/ci.md, or the shell steps of action.yml, in a project.

ci_job.py recipe|action CHECKOUT BUILD PROJECT [WHEEL]
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import yaml

WHEEL = "cusim_run-0-py3-none-any.whl"


def make_wheel(build: Path, folder: Path) -> Path:
    """Building the real one takes minutes. This one has only its two commands."""
    files = {
        f"data/scripts/{name}": f'#!/bin/sh\nexec {shlex.quote(str(build / "bin" / name))} "$@"\n'
        for name in ("cusim-run", "cusim-nvcc")
    } | {
        "dist-info/METADATA": "Metadata-Version: 2.1\nName: cusim-run\nVersion: 0\n",
        "dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "dist-info/RECORD": "",
    }
    with zipfile.ZipFile(folder / WHEEL, "w") as wheel:
        for name, text in files.items():
            entry = zipfile.ZipInfo(f"cusim_run-0.{name}")
            entry.external_attr = 0o100755 << 16
            wheel.writestr(entry, text)
    return folder / WHEEL


def run_shell(script: str, folder: Path, variables: dict[str, str]) -> int:
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=folder, env=os.environ | variables).returncode


def run_recipe(checkout: Path, project: Path, wheel: Path) -> int:
    (script,) = re.findall(r"^```sh\n(.*?)^```", (checkout / "docs/ci.md").read_text(), re.S | re.M)
    return run_shell(script, project, {"CUSIM": str(wheel)})


def run_action(checkout: Path, project: Path, wheel: Path) -> int:
    action = yaml.safe_load((checkout / "action.yml").read_text())
    values = {f"inputs.{name}": row["default"] for name, row in action["inputs"].items()}
    temporary = Path.home()
    values["runner.temp"] = str(temporary)
    outputs = temporary / "outputs"
    runner = {
        "GITHUB_ACTION_PATH": str(checkout),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_PATH": str(temporary / "paths"),
        "RUNNER_TEMP": str(temporary),
    }

    def expand(text: str) -> str:
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: values[match[1]], text)

    status = 0
    for step in action["runs"]["steps"]:
        if step.get("id") == "wheel":
            # As if an earlier job had saved it.
            print("restoring", expand(step["with"]["key"]), flush=True)
            cache = Path(expand(step["with"]["path"]))
            cache.mkdir(parents=True)
            shutil.copy(wheel, cache)
        elif "run" in step and not status:
            outputs.write_text("")
            inputs = {name: expand(value) for name, value in step.get("env", {}).items()}
            folder = project / expand(step.get("working-directory", "."))
            status = run_shell(step["run"], folder, runner | inputs)
            for line in outputs.read_text().splitlines():
                name, value = line.split("=", 1)
                values[f"steps.{step['id']}.outputs.{name}"] = value
    for name, row in action["outputs"].items():
        print(f"output {name}: {expand(row['value'])}")
    return status


def main(kind: str, checkout: Path, build: Path, project: Path, wheel: Path | None = None) -> None:
    home = project.with_suffix(".home")
    home.mkdir()
    os.environ["HOME"] = str(home)
    # The job must find cusim by its own steps.
    folders = [folder for folder in os.get_exec_path() if Path(folder) != build / "bin"]
    os.environ["PATH"] = os.pathsep.join(folders)
    run = run_recipe if kind == "recipe" else run_action
    print(f"job ended with status {run(checkout, project, wheel or make_wheel(build, home))}")


if __name__ == "__main__":
    main(sys.argv[1], *(Path(word).resolve() for word in sys.argv[2:]))
