"""Notes which lines of the workspace run."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    from .workspace import WorkspaceFiles

# Python sets aside the other ids for debuggers, coverage tools, profilers and optimizers.
FREE_TOOL_IDS = (4, 3)
# Stands for every line of a file. The recorder cuts it to the file's length.
WHOLE_FILE = -1


class MonitoredLines:
    """For Python 3.12 and later. A line reports itself once and then runs at full speed, until the next model call."""

    def __init__(self, files: WorkspaceFiles) -> None:
        self._files = files
        self._seen: list[tuple[CodeType, int]] = []
        # Some lines never report, and so stay slow. Until a call is expected, only the start of a function is noted.
        self._started: list[CodeType] | None = []
        self._monitoring: Any = getattr(sys, "monitoring")  # noqa: B009
        self._tool = next(tool for tool in FREE_TOOL_IDS if self._monitoring.get_tool(tool) is None)
        events = self._monitoring.events
        self._monitoring.use_tool_id(self._tool, "cacheblame")
        self._monitoring.register_callback(self._tool, events.PY_START, self._on_start)
        self._monitoring.register_callback(self._tool, events.LINE, self._on_line)
        self._monitoring.set_events(self._tool, events.PY_START)

    def _on_start(self, code: CodeType, _offset: int) -> object:
        try:
            if self._files[code.co_filename]:
                if self._started is None or code.co_name == "<module>":
                    self._monitoring.set_local_events(self._tool, code, self._monitoring.events.LINE)
                else:
                    self._started.append(code)
        except Exception:
            pass  # An error here would surface in the program, which may have mocked `os`, or be shutting down.
        return self._monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> object:
        self._seen.append((code, line))
        return self._monitoring.DISABLE

    def expect_calls(self) -> None:
        started, self._started = self._started or [], None
        for code in started:
            self._seen.extend((code, line) for _start, _end, line in code.co_lines() if line)
            self._monitoring.set_local_events(self._tool, code, self._monitoring.events.LINE)

    def take(self) -> dict[str, list[int]] | None:
        self.expect_calls()
        seen, self._seen = self._seen, []
        # Turning a function's events off and on again revives its lines, and leaves those of libraries alone.
        for code in {id(code): code for code, _line in seen}.values():
            self._monitoring.set_local_events(self._tool, code, 0)
            self._monitoring.set_local_events(self._tool, code, self._monitoring.events.LINE)
        return _by_file(self._files, [(code.co_filename, line) for code, line in seen])


class TracedLines:
    """For older Pythons. Tracing slows a program, so it starts only when the program has imported a model's SDK."""

    def __init__(self, files: WorkspaceFiles) -> None:
        self._files = files
        self._seen: set[tuple[str, int]] = set()
        self._tracer: object = None

    def expect_calls(self) -> None:
        import threading

        # A debugger or a coverage tool keeps its place, and a thread that already runs cannot be traced.
        if sys.gettrace() or threading.active_count() > 1:
            return
        files, note = self._files, self._seen.add

        def on_line(frame: FrameType, event: str, _value: object) -> Any:
            if event == "line":
                note((frame.f_code.co_filename, frame.f_lineno))
            return on_line

        def on_call(frame: FrameType, _event: str, _value: object) -> Any:
            try:
                return on_line if files[frame.f_code.co_filename] else None
            except Exception:
                return None

        # Any line of a module that is already loaded may have run unseen.
        for module in list(sys.modules.values()):
            name = vars(module).get("__file__") if type(module) is type(sys) else None
            if isinstance(name, str) and files[name]:
                note((name, WHOLE_FILE))
        running: FrameType | None = sys._getframe()
        while running:
            running.f_trace = on_call(running, "call", None)
            running = running.f_back
        self._tracer = on_call
        threading.settrace(on_call)
        sys.settrace(on_call)

    def take(self) -> dict[str, list[int]] | None:
        seen = self._seen.copy()
        self._seen -= seen
        return _by_file(self._files, list(seen)) if self._tracer and sys.gettrace() is self._tracer else None


def _by_file(files: WorkspaceFiles, places: list[tuple[str, int]]) -> dict[str, list[int]]:
    lines: dict[str, list[int]] = {}
    for name, line in places:
        lines.setdefault(files[name], []).append(line)
    return lines
