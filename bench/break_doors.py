"""Breaks each door of the engine in turn, and fails unless its test notices: python3 bench/break_doors.py

It edits the checkout and puts each file back, so run nothing else there meanwhile.
"""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Break(NamedTuple):
    what: str
    test: str
    file: str
    old: str
    new: str


BREAKS = [
    Break(
        "A refused retry clears the attempts before it",
        "bank",
        "state/effect.rs",
        "{ attempts: 1 } => Self::DidNot",
        "{ .. } => Self::DidNot",
    ),
    Break(
        "A 500 proves that nothing happened", "bank", "effects.rs", "408 | 500.. |", "408 | 501.. |"
    ),
    Break(
        "Case makes another write", "bank", "state/paths.rs", ".to_uppercase().to_lowercase()", ""
    ),
    Break(
        "Messages are shown as they came",
        "secret",
        "disclosure/mod.rs",
        "self.is_open || scrub_text(text, &values) == text",
        "true",
    ),
    Break(
        "Only a live run has the repeat guard",
        "one_verdict",
        "admission/mod.rs",
        "Self::Recorded { .. } => true",
        "Self::Recorded { .. } => false",
    ),
    Break(
        "What a policy read is not recorded",
        "corrected",
        "admission/mod.rs",
        "let stages = [Stage::Offer, Stage::Call, Stage::Result];",
        "let stages = [Stage::Result];",
    ),
    Break(
        "An error's text skips the result gate",
        "intake",
        "intake/results.rs",
        "self.screen_words(words, &whole)",
        "words",
    ),
]


def is_noticed(fault: Break) -> bool:
    path = ROOT / "runtime/engine/src" / fault.file
    sound = path.read_text()
    if sound.count(fault.old) != 1:
        sys.exit(f"{path} must hold `{fault.old}` once; update this script")
    test = ["cargo", "test", "--quiet", "--test", "engine"]
    try:
        path.write_text(sound.replace(fault.old, fault.new))
        subprocess.run([*test, "--no-run"], cwd=ROOT, check=True, capture_output=True)
        return (
            subprocess.run(
                [*test, f"doors::{fault.test}::"], cwd=ROOT, check=False, capture_output=True
            ).returncode
            != 0
        )
    finally:
        path.write_text(sound)


def main() -> None:
    subprocess.run(
        ["cargo", "test", "--quiet", "--test", "engine", "doors::"], cwd=ROOT, check=True
    )
    print("| Break | Test | Noticed |\n|---|---|---|")
    missed = 0
    for fault in BREAKS:
        noticed = is_noticed(fault)
        missed += not noticed
        print(f"| {fault.what} | `{fault.test}` | {'yes' if noticed else '**no**'} |", flush=True)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
