"""Debugs examples/differences.cu through --dap, with the dap-python package as the client.

That package makes each request, and checks each answer against its own model of the protocol.

    editor.py CUSIM_RUN CHECKOUT ENDLESS_SOURCE
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

import dap
from dap import events
from dap.base import ErrorResponse

cusim, checkout, endless = sys.argv[1:]
SOURCE = str(Path(checkout, "examples/differences.cu").resolve())

UNTYPED: tuple[set[str], ...] = (set(), {"exceptionId", "description", "breakMode"})


class Editor:
    def __init__(self, *arguments: str) -> None:
        self.adapter = subprocess.Popen(
            [cusim, "--dap", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self.client = dap.Client("cusim")
        # Whatever the adapter, the package fails on a response that has nothing to say, and it
        # misspells exceptionId.
        typed = self.client.handler.handle_response
        self.client.handler.handle_response = lambda response: (
            response if response.success and set(response.body) in UNTYPED else typed(response)
        )
        self.events: list[Any] = []
        self.responses: list[Any] = []
        self.printed = ""
        self.capabilities = self.answer()

    def receive(self) -> None:
        assert self.adapter.stdout
        data = self.adapter.stdout.read(65536)
        assert data, f"the adapter has ended, after printing {self.printed!r}"
        for message in self.client.receive(data):
            if isinstance(message, events.OutputEvent):
                self.printed += message.output
            elif type(message).__module__ == events.__name__:
                self.events.append(message)
            else:
                self.responses.append(message)

    def answer(self, _sequence: int = 0) -> Any:
        """Sends the request that has been made, and returns its response."""
        assert self.adapter.stdin
        self.adapter.stdin.write(self.client.send())
        while not self.responses:
            self.receive()
        return self.responses.pop(0)

    def ask(self, command: str, **arguments: Any) -> Any:
        response = self.answer(self.client.send_request(command, arguments))
        assert not isinstance(response, ErrorResponse), response
        return response

    def refusal(self, command: str, **arguments: Any) -> str:
        return str(self.answer(self.client.send_request(command, arguments)).message)

    def event(self, kind: type) -> Any:
        while not self.events:
            self.receive()
        assert isinstance(self.events[0], kind), self.events
        return self.events.pop(0)

    def stop(self, reason: str) -> tuple[int, Any]:
        """The thread that has stopped, and its innermost frame."""
        stopped = self.event(events.StoppedEvent)
        assert stopped.reason == reason, stopped
        trace = self.answer(self.client.stack_trace(stopped.threadId))
        return stopped.threadId, trace.stackFrames[0]

    def variables(self, reference: int, **part: int) -> dict[str, Any]:
        response = self.ask("variables", variablesReference=reference, **part)
        return {variable.name: variable for variable in response.variables}

    def value(self, expression: str, frame: Any) -> str:
        return str(self.ask("evaluate", expression=expression, frameId=frame.id).result)

    def end(self, status: int | None) -> None:
        if status is not None:
            assert self.event(events.ExitedEvent).exitCode == status
            self.event(events.TerminatedEvent)
        self.ask("disconnect")
        assert self.adapter.wait() == 0


def goes_back_to_the_guilty_thread() -> None:
    editor = Editor(SOURCE)
    client = editor.client
    assert editor.capabilities.supportsStepBack
    editor.event(events.InitializedEvent)
    editor.answer(client.launch())
    wanted = [{"line": 11, "condition": "threadIdx.x == 511"}, {"line": 20}]
    placed = editor.ask("setBreakpoints", source={"path": SOURCE}, breakpoints=wanted).breakpoints
    assert [each.verified for each in placed] == [True, False]
    editor.answer(client.configuration_done())

    thread, frame = editor.stop("breakpoint")
    assert (frame.name, frame.line, frame.source.path) == ("differences", 11, SOURCE)
    names = {each.id: each.name for each in editor.answer(client.threads()).threads}
    assert len(names) == 256 and "thread (511,0,0)" in names[thread]
    scopes = editor.answer(client.scopes(frame.id)).scopes
    local = editor.variables(scopes[0].variablesReference)
    assert list(local) == ["in", "out", "t", "tile"] and local["t"].value == "511"
    part = editor.variables(local["tile"].variablesReference, start=300, count=2)
    assert {name: each.value for name, each in part.items()} == {"[300]": "900", "[301]": "903"}
    assert editor.value("/w t - 480", frame) == "0..31  in lanes 0-31"
    assert "no variable u" in editor.refusal("evaluate", expression="u", frameId=frame.id)
    assert "does not support" in editor.refusal("setVariable", name="t")

    editor.answer(client.step_back(thread))
    thread, frame = editor.stop("step")
    assert frame.line == 10 and editor.value("out[510]", frame) == "0"
    editor.answer(client.next(thread))
    thread, frame = editor.stop("breakpoint")
    assert editor.value("out[510]", frame) == "3"

    data = editor.ask("dataBreakpointInfo", name="out[255]", frameId=frame.id)
    editor.ask("setDataBreakpoints", breakpoints=[{"dataId": data.dataId}])
    editor.answer(client.reverse_continue(thread))
    thread, frame = editor.stop("data breakpoint")
    assert frame.line == 10 and editor.value("t", frame) == "255"
    assert "New value = -765" in editor.printed

    assert "has not started" in editor.value("-exec cuda thread 256", frame)
    thread, frame = editor.stop("data breakpoint")
    assert editor.value("threadIdx.x", frame) == "256"
    editor.ask("setBreakpoints", source={"path": SOURCE}, breakpoints=[])
    editor.answer(client.continue_(thread))
    editor.end(0)
    assert editor.printed.count("out[255] is -765, not 3\n1 wrong\n") == 1


def stops_at_findings() -> None:
    editor = Editor()
    editor.ask("launch", program="examples/differences.cu", cwd=checkout, options=["--check"])
    editor.event(events.InitializedEvent)
    editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "differences"}])
    editor.ask("configurationDone")
    thread, frame = editor.stop("function breakpoint")
    editor.ask("continue", threadId=thread)
    thread, frame = editor.stop("exception")
    assert editor.ask("exceptionInfo", threadId=thread).body["exceptionId"] == "data-race"
    assert "[data-race]" in editor.printed
    editor.value("-exec race", frame)
    thread, frame = editor.stop("step")
    assert frame.line == 9 and editor.value("t", frame) == "1"
    editor.end(None)


def pauses() -> None:
    editor = Editor()
    editor.ask("launch", program=endless, stopOnEntry=True)
    editor.event(events.InitializedEvent)
    editor.ask("configurationDone")
    thread, _ = editor.stop("step")
    editor.ask("continue", threadId=thread)
    assert "is running" in editor.refusal("stackTrace", threadId=thread)
    editor.ask("pause", threadId=thread)
    thread, frame = editor.stop("pause")
    assert frame.name == "endless"
    editor.ask("continue", threadId=thread)
    editor.end(None)


def shows_why_it_cannot_start() -> None:
    editor = Editor()
    editor.ask("launch", program="missing.cu")
    editor.end(125)
    assert "cannot read missing.cu" in editor.printed


goes_back_to_the_guilty_thread()
stops_at_findings()
pauses()
shows_why_it_cannot_start()
