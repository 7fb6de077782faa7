"""Finds the workspace's frames that led to a call, also when a framework makes the call in another task or thread."""

from __future__ import annotations

import sys

from .hook import replace_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .hook import Hook
    from .workspace import WorkspaceFiles

# On a task or a thread: the frames that started it.
ORIGIN = "_cacheblame_origin"
MOST_FRAMES = 12


class Stacks:
    def __init__(self, hook: Hook, files: WorkspaceFiles) -> None:
        self._hook = hook
        self._files = files
        self._waiting: list[tuple[Callable[[Any], None], object]] | None = []

    def current(self) -> list[tuple[str, int]]:
        """Innermost first."""
        asyncio, threading = sys.modules.get("asyncio"), sys.modules.get("threading")
        loop = asyncio and asyncio._get_running_loop()
        task = asyncio and loop and asyncio.current_task(loop)
        owner = task if hasattr(task, ORIGIN) else threading and threading.current_thread()
        places = []
        frame: FrameType | None = sys._getframe()
        # Below a task lies the event loop, and below that the frames that the task's origin already holds.
        while frame and not (owner is task and frame.f_code.co_name == "_run_once"):
            path = self._files[frame.f_code.co_filename]
            if path:
                places.append((path, frame.f_lineno))
            frame = frame.f_back
        return [*places, *getattr(owner, ORIGIN, ())][:MOST_FRAMES]

    def expect_calls(self) -> None:
        """Notes from now on where each task and thread is started. Other programs do not pay for this."""
        waiting, self._waiting = self._waiting or [], None
        for follow, module in waiting:
            follow(module)

    def once_expected(self, follow: Callable[[Any], None]) -> Callable[[Any], None]:
        """Puts off the patching of a module until `expect_calls`."""
        return lambda module: follow(module) if self._waiting is None else self._waiting.append((follow, module))

    def follow_tasks(self, base_events: Any) -> None:
        def create_task(original: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
            task = original(*args, **options)
            self._note_origin(task)
            return task

        replace_method(base_events.BaseEventLoop, "create_task", create_task)

    def follow_threads(self, threading: Any) -> None:
        self._hook.before(threading.Thread, "start", self._note_origin)

    def follow_pools(self, thread_pools: Any) -> None:
        def start_work(work: object, *_args: object) -> None:
            setattr(thread_pools.threading.current_thread(), ORIGIN, getattr(work, ORIGIN, ()))

        self._hook.before(thread_pools._WorkItem, "__init__", lambda work, *_args: self._note_origin(work))
        self._hook.before(thread_pools._WorkItem, "run", start_work)

    def _note_origin(self, started: object) -> None:
        # A task of another kind may take no attributes, and then only its origin is lost.
        try:
            setattr(started, ORIGIN, self.current())
        except Exception:
            return
