"""A table decoded by column gives just what its rows give one at a time."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daemon.files import read_file
from daemon.messages import Decoder
from daemon.offline import history
from daemon.offline.history import mark_ticks, read_history
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.sources import own_columns
from stream_ops.rows import CHANNELS

SETTINGS = Settings.model_validate({"sites": {"east": {"zone": "Europe/Zurich"}}})
NUMBERS = ["", "", "1", "0", "-0", "2.5", "-3", "+4", "1e3", ".5", "5.", "-9999", "0.1234567890123"]
NUMBERS += ["NA", "nan", "inf", "1e999", "1_0", "0x1", "１２", "1 mm", "1e", "1d3", "1f"]  # noqa: RUF001
TIMES = ["2024-01-01", "2024-01-01T06:00Z", "2024-01-02 06:00", "2024-10-27 02:30", "2150-01-01"]
CELLS = {
    "site": ["hill", "hill", "east", "", "a\x01b", "x" * 201],
    "time": [*TIMES, *TIMES[:3], "", "soon"],
    "station": ["A", "A", "B", ""],
    **dict.fromkeys((*CHANNELS, "pore_kpa", ""), NUMBERS),
    "valid_time": ["", "", "2024-02-01"],
    "maintenance": ["", "", "", "new wire"],
}
USUAL = ["site", "time", "station", "displacement_mm"]


@st.composite
def tables(draw):
    names = draw(st.sampled_from([USUAL, USUAL, USUAL[:3], USUAL[:2]]))
    more = st.lists(st.sampled_from(sorted(CELLS.keys() - {*USUAL})), max_size=3, unique=True)
    names = [*draw(more), *names]
    row = st.tuples(*(st.sampled_from(CELLS[name]) for name in names)).map(",".join)
    rows = draw(st.lists(st.one_of(row, row, row, st.just("torn")), min_size=1, max_size=30))
    return "\n".join([",".join(names), *rows])


def by_name(batch, roster):
    """Stations may be numbered in another order. NaN is compared as text."""
    rows = [
        (roster.sites[site], roster.names(station) if station >= 0 else None, kind, repr(rest))
        for kind, site, station, *rest in batch.rows.tolist()
    ]
    stations = sorted(map(roster.names, range(len(roster.stations))))
    return rows, stations, batch.channels, batch.entries, batch.rejected, batch.accepted


@settings(max_examples=200)
@given(tables(), st.sampled_from([40, 10_000]))
def test_any_table(tmp_path, content, block_cells):
    path, singly, whole = tmp_path / "in.csv", Roster(SETTINGS), Roster(SETTINGS)
    path.write_text(content)
    decoder = Decoder(SETTINGS, singly, now := 1.8e9)
    decoder.add_all(str(path), read_file(path), "operator")
    expected = decoder.batch(received=None)
    mark_ticks(expected.rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: now)
        patch.setattr(own_columns, "BLOCK_CELLS", block_cells)
        patch.setattr(history, "CHUNK_ROWS", 3)
        found = read_history([path], SETTINGS, whole)
    assert by_name(found, whole) == by_name(expected, singly)
