from __future__ import annotations

import os

FOREIGN_FOLDERS = {"site-packages", "dist-packages", "node_modules"}


class WorkspaceFiles(dict):  # type: ignore[type-arg]
    """Maps the file name of a code object to its real path, or to None if the code is not the user's own."""

    def __init__(self, workspace: str) -> None:
        self._workspace = os.path.join(workspace, "")
        # A workspace may hold Python itself, or this hook.
        self._foreign = tuple(
            os.path.join(os.path.dirname(os.path.realpath(file)), "") for file in (os.__file__, __file__)
        )

    def __missing__(self, name: str) -> str | None:
        path = None
        if not name.startswith(("<", *self._foreign)) and FOREIGN_FOLDERS.isdisjoint(name.split(os.sep)):
            real = os.path.realpath(name)
            if real.startswith(self._workspace) and not real.startswith(self._foreign):
                path = real
        self[name] = path
        return path
