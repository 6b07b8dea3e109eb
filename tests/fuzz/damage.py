"""Sound inputs, damaged in a few places. Random bytes would not get past a reader's first line.

The suite runs a few seeded examples. SLOPEWATCH_FUZZ=50 runs fifty times as many, on fresh seeds.
"""

import json
import os
import re
import signal
from contextlib import contextmanager

from hypothesis import settings
from hypothesis import strategies as st

EFFORT = int(os.environ.get("SLOPEWATCH_FUZZ", "0"))
HUNG_CPU_S = 120
"""Enough to compile the engine."""

NUMBERS = ["0", "-0", "-1", "1e308", "-1e308", "1e999", "5e-324", "NaN", "Infinity", "-9999"]
NUMBERS += ["9" * 19, "9" * 400, "9" * 5000, "1e12", "1,5", "²", "٣", "0x10", "1_0", "24", "99"]
TIMES = ["1900-01-01", "2199-12-31T24:00", "9999-12-31T23:59:59-23:59", "0001-01-01", "2024-02-30"]
TIMES += ["31/12/99 12:00 PM", "2024-03-01T00:00:00.0005+23:59", "1969-12-31T23:59:59.9999Z"]
SIGNS = [
    *"\0\t\r\n\"',;|%#*[]{}:\\/= ",
    "",
    "\ufeff",
    "\u2028",
    "\\ud800",
    "\\u0000",
    "滑坡",
    "&a",
    "*a",
]
SIGNS += ["[" * 500, "null", "true", "[]", "{}", "x" * 300, "site", "time", "station", "entry"]
WORDS = NUMBERS + TIMES + SIGNS
VALUES = [None, True, [], {}, [[]], [{}], {"": {}}, {"action": []}, 0, -1, 0.5, 2**64, 10**400]
VALUES += [1e12, 1e308, -1e308, 5e-324, float("nan"), float("inf"), "\ud800", *WORDS]
TOKEN = re.compile(rb"\d{4}-\d\d-\d\dT[\d:]+Z|-?[\d.]+|\w+|.", re.DOTALL)


def effort(examples):
    return settings(max_examples=examples * (EFFORT or 1), derandomize=not EFFORT)


@contextmanager
def no_hang():
    def give_up(*_):
        raise AssertionError("it hangs")

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HUNG_CPU_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@st.composite
def damaged_bytes(draw, sound):
    chance, tokens = draw(st.randoms(use_true_random=True)), TOKEN.findall(sound)
    for _ in range(chance.randint(1, 4)):
        at, word = chance.randrange(len(tokens) + 1), chance.choice(WORDS).encode()
        start, end = tokens[:at], tokens[at + 1 :]
        tokens = chance.choices(
            [
                [*start, word, *end],
                [*start, word, *tokens[at:]],
                [*start, chance.randbytes(2), *end],
                [*start, *tokens[chance.randrange(len(tokens) + 1) :]],
                start,
            ],
            weights=[10, 3, 1, 2, 1],
        )[0]
    return b"".join(tokens)


@st.composite
def damaged_value(draw, sound):
    """Still JSON, with members replaced, renamed or left out."""
    chance, root = draw(st.randoms(use_true_random=True)), [json.loads(json.dumps(sound))]
    for _ in range(chance.randint(1, 3)):
        holder, key = chance.choice([*_members(root)])
        way = chance.random() if isinstance(holder, dict) else 1
        if way < 0.1:
            del holder[key]
        elif way < 0.2:
            holder[chance.choice(WORDS)] = holder.pop(key)
        else:
            holder[key] = json.loads(json.dumps(chance.choice(VALUES)))
    return root[0]


def damaged_json(sound):
    as_value = damaged_value(sound).map(lambda value: json.dumps(value).encode())
    return as_value | damaged_bytes(json.dumps(sound).encode())


def _members(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _members(value)
