"""Child processes that never outlive their parent, however it ends."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

# The folder that holds the package.
_ROOT = Path(__file__).parents[3]


def import_settings() -> dict[str, str]:
    """The environment in which a child imports this installation, whatever the working directory holds."""
    folders = dict.fromkeys([str(_ROOT), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
    return {"PYTHONPATH": os.pathsep.join(filter(None, folders)), "PYTHONSAFEPATH": "1"}


def spawn(module: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """Run a module of this installation. Closing the child's standard input tells it to end."""
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        stdin=subprocess.PIPE,
        env=os.environ | import_settings(),
        # Ctrl-C goes to the server alone, which then stops its children in order. Not a new session:
        # Linux shares the cores equally between sessions, whatever their processes' priority.
        process_group=0,
    )


def stop(child: "subprocess.Popen[bytes]") -> None:
    try:
        child.communicate(timeout=5)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def when_released(action: Callable[[], object]) -> None:
    """Call `action` once the parent has closed this process's standard input, or died."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        action()

    threading.Thread(target=watch, daemon=True).start()
