"""Threads for the functions of runs.

There are as many as are needed at once, so no call waits in a queue while its timeout runs. They
are daemons, so a function that hangs does not keep the process from ending.
"""

import threading
from collections.abc import Callable
from queue import SimpleQueue

Work = tuple[Callable[[], str], Callable[[str], None]]

_MOST_IDLE = 32
_idle: list[SimpleQueue[Work]] = []


def start(work: Callable[[], str], then: Callable[[str], None]) -> None:
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), name="belay", daemon=True).start()
    inbox.put((work, then))


def _serve(inbox: SimpleQueue[Work]) -> None:
    stays = True
    while stays:
        work, then = inbox.get()
        answer = work()
        if stays := len(_idle) < _MOST_IDLE:
            _idle.append(inbox)
        then(answer)
        del work, then
