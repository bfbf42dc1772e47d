"""Types at the debugger's prompt through a terminal. Each step waits for the answer to the last.

terminal.py CUSIM_RUN SOURCE
"""

import os
import pty
import sys
import termios
import time

UP, LEFT, CONTROL_C = b"\x1b[A", b"\x1b[D", b"\x03"

child, terminal = pty.fork()
if not child:
    os.execve(sys.argv[1], [sys.argv[1], "--debugger", sys.argv[2]], os.environ | {"TERM": "xterm"})
unread = b""


def expect(text: bytes) -> None:
    global unread
    while text not in unread:
        more = os.read(terminal, 4096)
        sys.stdout.buffer.write(more)
        unread += more
    unread = unread.partition(text)[2]


def command(keys: bytes) -> None:
    expect(b"(cusim) ")
    while termios.tcgetattr(terminal)[3] & termios.ICANON:  # until the editor has the terminal
        time.sleep(0.01)
    os.write(terminal, keys + b"\r")


command(b"print 6 * 7")
expect(b"$1 = 42")
command(UP + LEFT + b"1")
expect(b"$2 = 102")
command(CONTROL_C + b"print 1" + LEFT + b"2")
expect(b"$3 = 21")
command(b"run")
expect(b"launching")
os.write(terminal, CONTROL_C)
expect(b"Interrupted")
command(b"watch count")
command(b"continue")
expect(b"New value")
command(b"")  # repeats the last
expect(b"New value")
command(b"quit")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
