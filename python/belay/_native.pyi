from collections.abc import Callable
from typing import Any, final

from _typeshed import StrPath

__all__ = [
    "Agent",
    "Gate",
    "Job",
    "Reply",
    "__version__",
    "flush_spans",
    "forward_logs",
    "forward_spans",
    "main",
    "run_test",
    "send_spans",
    "test_names",
]

__version__: str

@final
class Agent:
    def __new__(
        cls,
        path: StrPath,
        name: str | None,
        store: StrPath,
        config: StrPath | None,
        no_model: bool,
        always_picks: str | None,
    ) -> Agent: ...
    @property
    def interface(self) -> str: ...
    def start(
        self,
        order: str,
        functions: list[str],
        serve: Callable[[str, Reply], object],
        tell: Callable[[str, Any], object],
        streams: bool,
    ) -> Job: ...

@final
class Job:
    def stop(self) -> None: ...

@final
class Reply:
    def send(self, ending: str) -> None: ...

@final
class Gate:
    @staticmethod
    def here(
        path: StrPath, tools: tuple[str, str] | None, store: StrPath, config: StrPath | None
    ) -> Gate: ...
    @staticmethod
    def server(url: str, token: str | None) -> Gate: ...
    def post(self, path: str, body: str, traceparent: str | None) -> tuple[int, str]: ...
    def close(self) -> None: ...

def main(args: list[str]) -> int: ...
def test_names(file: StrPath) -> list[str]: ...
def run_test(file: StrPath, name: str) -> str | None: ...
def forward_logs(logger: Callable[[bool, str], object]) -> None: ...
def forward_spans(tracer: Callable[[str], object]) -> None: ...
def send_spans() -> None: ...
def flush_spans() -> None: ...
