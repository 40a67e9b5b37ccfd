"""Has pytest collect the `test` blocks of `.agent` files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from belay import _native
from belay._errors import Error


def pytest_collect_file(parent: pytest.Collector, file_path: Path) -> "AgentFile | None":
    return AgentFile.from_parent(parent, path=file_path) if file_path.suffix == ".agent" else None


class AgentFile(pytest.File):
    def collect(self) -> Iterator["AgentTest"]:
        try:
            names = _native.test_names(self.path)
        except Error as error:
            raise self.CollectError(str(error)) from None
        for name in dict.fromkeys(names):
            yield AgentTest.from_parent(self, name=name)


class AgentTest(pytest.Item):
    def runtest(self) -> None:
        if why := _native.run_test(self.path, self.name):
            pytest.fail(why, pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name
