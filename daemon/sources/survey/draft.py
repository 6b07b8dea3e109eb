"""Starting settings for one file, as YAML with a comment on whatever was guessed."""

import glob
import json
import re
from pathlib import Path
from typing import Any

OPENING = """\
# Starting settings, written by `slopewatch init`. Check each line: the columns were judged by
# their names alone. docs/sources.md and docs/settings.md describe every key.
"""
CLOSING = """\
  # folders: [incoming]  # for `slopewatch run`: read files as they are uploaded here

# Set these from the slope's response plan.
# velocity_mm_per_day: {{{thresholds}}}
"""


class Draft:
    def __init__(self, path: Path, told: dict[str, str]) -> None:
        self.path, self._told = path, told
        self.keys: dict[str, Any] = {"match": glob.escape(path.name), **told}
        self.values: dict[str, dict[str, str]] = {}
        self.left_out: dict[str, str] = {}
        """Names that are not read, each with the channel that it could go to."""
        self.doubts: dict[str, str] = {}
        self.step: str | None = None
        self._notes = {"match": "* stands for any text, as in logger7_*.csv"}
        self._hints: list[str] = []

    def set(self, key: str, value: object, note: str = "") -> None:
        """Unless the user has said otherwise."""
        if key.removesuffix("_from") not in self._told:
            self.keys[key], self._notes[key] = value, note

    def hint(self, key: str, example: str, note: str) -> None:
        if key not in self.keys:
            self._hints.append(f"# {key}: {_yaml(example)}  # {note}")

    @property
    def names_used(self) -> list[str]:
        used = (value for key, value in self.keys.items() if key.endswith("_from"))
        return [name for each in used for name in (each if isinstance(each, list) else [each])]

    def as_yaml(self, thresholds: dict[str, float]) -> str:
        lines = _commented(self.keys, self._notes)
        lines += self._hints + ["values:"] * bool(self.values)
        lines += [f"  {line}" for line in _commented(self.values, self.doubts)]
        lines += [f"  # {_yaml(name)}: {_yaml(to)}" for name, to in self.left_out.items()]
        step = f"step: {self.step}  # the forecast grid, no finer than the readings\n"
        limits = ", ".join(f"{level}: {limit:g}" for level, limit in thresholds.items())
        return (
            f"{OPENING}{step if self.step else ''}sources:\n  files:\n    - "
            + "\n      ".join(lines)
            + f"\n{CLOSING.format(thresholds=limits)}"
        )


def _commented(values: dict[str, Any], notes: dict[str, str]) -> list[str]:
    return [
        f"{_yaml(key)}: {_yaml(value)}" + (f"  # {notes[key]}" if notes.get(key) else "")
        for key, value in values.items()
    ]


def _yaml(value: object) -> str:
    """On one line. JSON is YAML, so its quoting serves for any text that needs some."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(inner)}" for key, inner in value.items()) + "}"
    is_bare = isinstance(value, str) and re.fullmatch(r"\w[\w./-]*", value)
    return str(value) if is_bare else json.dumps(value, ensure_ascii=False)
