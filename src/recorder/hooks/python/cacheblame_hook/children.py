"""Keeps child processes in the recording, also when the program gives them an environment of its own making."""

from __future__ import annotations

import os

from .hook import replace_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .hook import Hook

# Where `executable` and `env` stand among the arguments of Popen, after the command.
EXECUTABLE_POSITION = 1
ENV_POSITION = 9


def patch_subprocess(hook: Hook, subprocess: Any) -> None:
    def start(original: Callable[..., None], popen: Any, /, args: Any, *more: Any, **options: Any) -> None:
        command = args
        if len(more) <= ENV_POSITION:
            with hook.safely:
                given = os.environ if options.get("env") is None else options["env"]
                env = {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
                argv = _argv_of(args, options) if len(more) <= EXECUTABLE_POSITION else None
                changes = hook.channel.ask({"type": "spawn", "env": env, **({"argv": argv} if argv else {})})
                if changes and changes["env"]:
                    options["env"] = {**env, **changes["env"]}
                if changes and changes.get("argv", argv) != argv:
                    command = changes["argv"][2] if options.get("shell") else changes["argv"]
        original(popen, command, *more, **options)
        popen.args = args

    replace_method(subprocess.Popen, "__init__", start)


def _argv_of(args: object, options: dict[str, Any]) -> list[str] | None:
    if os.name == "nt" or options.get("executable"):
        return None
    if options.get("shell"):
        return ["sh", "-c", args] if isinstance(args, str) else None
    is_words = isinstance(args, (list, tuple)) and all(isinstance(word, (str, os.PathLike)) for word in args)
    return [os.fsdecode(word) for word in args] if is_words else None  # type: ignore[attr-defined]
