"""Python imports this module at its start, because the recorder puts this folder first in PYTHONPATH.

Any version of Python may load it, so it keeps to syntax that all of them know.
"""

import os
import sys


def _start():
    # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    try:
        import cacheblame_hook

        cacheblame_hook.install()
    except Exception:
        pass  # This Python is too old for the hook. The recorder tells the user if nothing was recorded.
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]

    # This module hides the user's own sitecustomize, which must still run.
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


_start()
