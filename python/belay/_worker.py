"""The process behind `via python`. `runtime/actions/src/python.rs` is the other side."""

import contextvars
import functools
import importlib
import inspect
import json
import os
import sys
import threading
import traceback
from typing import Any, BinaryIO

from belay._errors import Error
from belay._functions import Function
from belay._values import loads


def main() -> None:
    # The two pipes move aside, so that a function may print, or read its input, and do no harm.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path.insert(0, os.getcwd())
    answers.write(b"\n")
    turn = threading.Lock()
    for line in requests:
        request = loads(line.decode())
        work = functools.partial(_answer, request, answers, turn)
        if "call" in request:
            threading.Thread(target=contextvars.Context().run, args=(work,), daemon=True).start()
        else:
            # Some modules can be imported only on the main thread.
            work()
    os._exit(0)


def _answer(request: dict[str, Any], answers: BinaryIO, turn: threading.Lock) -> None:
    answer: dict[str, object]
    try:
        answer = {"reply": _reply(request)}
    except Error as error:
        answer = {"problem": str(error)}
    except BaseException as error:
        answer = {"problem": _explain(error)}
    with turn:
        answers.write(json.dumps(answer | {"id": request["id"]}).encode() + b"\n")
        answers.flush()


def _reply(request: dict[str, Any]) -> object:
    if "module" in request:
        return _describe(request["module"])
    function = _find(request["function"])
    if "action" in request:
        function.check(request["action"])
    return function.serve(request["call"]) if "call" in request else None


@functools.cache
def _find(address: str) -> Function:
    module, _, path = address.partition(":")
    return Function(functools.reduce(getattr, path.split("."), importlib.import_module(module)))  # type: ignore[arg-type]


def _describe(name: str) -> list[dict[str, Any]]:
    module = importlib.import_module(name)
    listed = getattr(module, "__all__", None)
    return [
        Function(function).describe() | {"name": key, "python": f"{name}:{key}"}
        for key, function in vars(module).items()
        if inspect.isfunction(inspect.unwrap(function) if callable(function) else None)
        and (key in listed if listed else function.__module__ == name and not key.startswith("_"))
    ]


def _explain(error: BaseException) -> str:
    """With the last place in the user's own files that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(os.getcwd())]
    own = [frame for frame in own if "site-packages" not in frame.filename]
    place = f"{os.path.relpath(own[-1].filename)}:{own[-1].lineno}: " if own else ""
    return f"{place}{type(error).__name__}: {error}"
