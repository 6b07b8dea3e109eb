"""The manual's code blocks, and a terminal that types its commands."""

import os
import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

from rig import real_data
from running import Server, slopewatch

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
NEED_A_DAEMON = {"send", "alarms", "enter", "drill", "incident", "reload", "explain", "backup"}
SMALLER = {
    "simulate": ["--sites", "6", "--days", "200"],
    "train": ["--budget", "20s"],
    "evaluate": ["--budget", "20s"],
}
"""Added after a command's own options, which they override."""


def blocks(page):
    """Each fenced block's language and text."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(text):
    """The arguments of each `slopewatch` command in a shell block."""
    lines = (shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words and Path(words[0]).name == "slopewatch"]


class Terminal(ExitStack):
    """In a folder of its own. Its daemons listen on free ports."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.server, self.broker = folder, None, None
        shutil.copytree(ROOT / "examples", folder / "examples")

    def type(self, arguments):
        name, *options = [part for word in arguments for part in self._expanded(word)]
        if name in ("run", "console"):
            return self._serve(name, options)
        if name in NEED_A_DAEMON and not self.server:
            self.type(["run", "--config", "settings.yaml"])
            self.type(["send", "history.csv"])
        url = {"SLOPEWATCH_URL": self.server.url} if self.server else {}
        smaller = ["--runs", "2"] if name == "evaluate" and "1mo" in options else SMALLER.get(name)
        done = slopewatch(name, *options, *smaller or [], **url)
        assert done.returncode == 0, f"slopewatch {shlex.join(arguments)}\n{done.stderr}"
        return done.stdout

    def _serve(self, name, options):
        folder = self.folder / "slopewatch-data"
        self.server = self.enter_context(Server(folder, *options, command=name))

    def _expanded(self, word):
        if "SLOPEWATCH_DATA" in word:
            real_data()
        word = os.path.expandvars(word)
        if word == "127.0.0.1:9092":
            return [self.broker]
        return sorted(map(str, Path(word).parent.glob(Path(word).name))) if "*" in word else [word]
