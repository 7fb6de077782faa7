"""Says where a call came from, and which lines ran before it. It gives places, never values."""

from __future__ import annotations

import sys

from .lines import MonitoredLines, TracedLines
from .stacks import Stacks
from .workspace import WorkspaceFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hook import Hook


class Execution:
    def __init__(self, hook: Hook, workspace: str, watch_lines: bool) -> None:
        files = WorkspaceFiles(workspace)
        self.stacks = Stacks(hook, files)
        self._lines: MonitoredLines | TracedLines | None = None
        self._expecting = False
        if watch_lines:
            with hook.safely:
                self._lines = MonitoredLines(files) if hasattr(sys, "monitoring") else TracedLines(files)

    def expect_calls(self, _sdk: object) -> None:
        """The program has imported a model's SDK, so the watching that has a cost is now worth it."""
        self.stacks.expect_calls()
        if self._lines and not self._expecting:
            self._lines.expect_calls()
        self._expecting = True

    def explain(self) -> dict[str, object]:
        self.stacks.expect_calls()
        return {"stack": self.stacks.current(), "lines": self._lines and self._lines.take()}
