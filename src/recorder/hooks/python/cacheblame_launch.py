"""Runs a command line of Python with the hook, although -E, -I or -S keeps Python from loading sitecustomize.

This file runs twice. The first time, it starts Python again with the program's own options. The second time, it loads
the hook and runs the program. Any version of Python may run it, so it keeps to syntax that all of them know.
"""

# ruff: noqa: RUF005

import getopt
import os
import sys

AGAIN = "--cacheblame-again"
HERE = os.path.abspath(__file__)


def split(arguments):
    # type: (list[str]) -> tuple[list[str], list[str]]
    """Returns Python's own options, one to a word, and what Python is to run. Options end at -c or -m."""
    options = []  # type: list[str]
    for end in range(1, len(arguments) + 1):
        try:
            found, rest = getopt.getopt(arguments[:end], "bBc:dEIm:OPqRsSuvW:X:")
        except getopt.GetoptError:
            continue  # The option's value is the next word, or Python is not asked to run a program.
        options = [name + value for name, value in found]
        if rest:
            return options, rest + arguments[end:]
        if found and found[-1][0] in ("-c", "-m"):
            return options[:-1], list(found[-1]) + arguments[end:]
    return options, []


def start_again(arguments):
    # type: (list[str]) -> None
    options, program = split(arguments)
    if program and sys.version_info >= (3, 10) and {"-E", "-I", "-S"} & set(options):
        arguments = options + [HERE, AGAIN] + arguments
    os.execv(sys.executable, [sys.executable] + arguments)


def run(arguments):
    # type: (list[str]) -> None
    import runpy

    folder = os.path.dirname(HERE)
    sys.orig_argv = [sys.orig_argv[0]] + arguments
    sys.path.insert(0, folder)
    __import__("cacheblame_hook").install()
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]

    _, program = split(arguments)
    target = program[0]
    main = type(sys)("__main__")
    # The module of this file must live on, or its names would be cleared while it runs.
    sys.modules["cacheblame_launch"], sys.modules["__main__"] = sys.modules["__main__"], main
    sys.argv = [target] + program[2:] if target in ("-c", "-m") else program
    if os.path.isdir(target) or target.endswith((".pyz", ".zip")):
        sys.path.insert(0, os.path.abspath(target))
        return runpy._run_module_as_main("__main__", False)  # type: ignore[attr-defined,no-any-return]
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        first = {"-c": "", "-": "", "-m": os.getcwd()}
        sys.path.insert(0, first.get(target, os.path.dirname(os.path.realpath(target))))
    if target == "-m":
        return runpy._run_module_as_main(program[1])  # type: ignore[attr-defined,no-any-return]
    if target == "-c":
        code = compile(program[1], "<string>", "exec")
    elif target == "-":
        main.__file__ = "<stdin>"
        code = compile(sys.stdin.buffer.read(), main.__file__, "exec")
    else:
        main.__file__ = os.path.abspath(target)
        with open(target, "rb") as file:
            code = compile(file.read(), main.__file__, "exec")
    exec(code, vars(main))


if sys.argv[1:2] == [AGAIN]:
    run(sys.argv[2:])
else:
    start_again(sys.argv[1:])
