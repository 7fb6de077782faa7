"""Keeps child processes in the recording, also when the program gives them an environment of its own making."""

from __future__ import annotations

import os

from .hook import replace_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .hook import Hook

# Where `env` stands among the arguments of Popen, after `self`.
ENV_POSITION = 10


def patch_subprocess(hook: Hook, subprocess: Any) -> None:
    def start(original: Callable[..., None], popen: object, /, *args: Any, **options: Any) -> None:
        if len(args) <= ENV_POSITION:
            with hook.safely:
                given = os.environ if options.get("env") is None else options["env"]
                env = {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
                changes = hook.channel.ask({"type": "spawn", "env": env})
                if changes and changes["env"]:
                    options["env"] = {**env, **changes["env"]}
        original(popen, *args, **options)

    replace_method(subprocess.Popen, "__init__", start)
