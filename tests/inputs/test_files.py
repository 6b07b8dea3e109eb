"""Files as people save them: the clean file's result, or a message that names the cause."""

import json

import pytest

from daemon.offline.history import check_usable, read_history
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.times import iso
from stream_ops.errors import UserError

CLEAN = """site,station,time,displacement_mm,rainfall_mm
白水河,007,2024-07-01T06:00:00Z,1234.5,3.0
白水河,007,2024-07-02T00:00:00Z,-12.25,
"""
READINGS = [
    ("白水河", "007", "2024-07-01T06:00:00Z", 1234.5),
    ("白水河", "007", "2024-07-02T00:00:00Z", -12.25),
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.csv"):
        path, roster = tmp_path / name, Roster(Settings())
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        batch = read_history([path], Settings(), roster)
        check_usable(batch, [path])
        rows = batch.rows[batch.rows["kind"] == 1][["station", "time", "displacement_mm"]].tolist()
        return [(*roster.names(n), iso(time), value) for n, time, value in rows], batch

    return read


SAVED_AS = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "grouped": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "tabs": CLEAN.replace(",", "\t"),
    "title rows": "Export of 2 July\nsep=,\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "headings": CLEAN.replace("site,station", "Site,STATION").replace("ment_mm", "ment (mm)"),
    "spare columns": CLEAN.replace("\n", ",,\n"),
    "index column": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "other times": CLEAN.replace("2024-07-01T06:00:00Z", "2024/7/1 6:00").replace(
        "02T00:00:00Z", "01 24:00"
    ),
    "offset": CLEAN.replace("T06:00:00Z", " 14:00:00+08:00"),
    "joined": CLEAN.replace("3.0\n", "3.0\n" + CLEAN.splitlines()[0] + "\n"),
    "newest first": "\n".join(CLEAN.splitlines()[n] for n in (0, 2, 1)),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_readings(read, form):
    readings, batch = read(SAVED_AS[form])
    assert (readings, batch.rejected, batch.channels) == (READINGS, [], [])


@pytest.mark.parametrize("name", ["in.json", "in.jsonl"])
def test_json_gives_the_same_readings(read, name):
    keys = ("site", "station", "time", "displacement_mm")
    objects = [json.dumps(dict(zip(keys, reading, strict=True))) for reading in READINGS]
    assert (
        read(f"[{','.join(objects)}]" if name == "in.json" else "\n".join(objects), name)[0]
        == READINGS
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("s,A,01/02/2024,1,", "which is the day"),
        ("s,A,45474.25,1,", "not an ISO 8601 time"),
        ("s,A,2024-02-30,1,", "not an ISO 8601 time"),
        ("s,A,0001-01-01,1,", "outside the years"),
        ("s,A,2150-01-01,1,", "in the future"),
        ("s,A,,1,", "time is missing"),
        (",A,2024-01-01,1,", "site is missing"),
        ("s,,2024-01-01,1,", "station is missing"),
        ("s,A,2024-01-01,12 mm,", "'12 mm' is not a number"),
        ('s,A,2024-01-01,"1,5",', "'1,5' is not a number"),
        ("s,A,2024-01-01,1,5,2", "6 fields where the header has 5"),
        ("s,A,2024-01-01,12", "4 fields where the header has 5"),
        ('s,"A,2024-01-01,1,', "unexpected end of data"),
        ("s" * 201 + ",A,2024-01-01,1,", "longer than 200"),
    ],
)
def test_a_bad_row_is_set_aside_with_its_line_and_reason(read, row, cause):
    readings, batch = read(CLEAN.replace("3.0\n", f"3.0\n{row}\n"))
    (rejection,) = batch.rejected
    assert (readings, rejection.line) == (READINGS, 3)
    assert cause in rejection.reason


@pytest.mark.parametrize("rain", ["wet", "-4"])
def test_bad_rain_is_reported_and_the_displacement_beside_it_is_kept(read, rain):
    readings, batch = read(CLEAN.replace("3.0", rain))
    assert (readings, [each.line for each in batch.rejected]) == (READINGS, [2])


def test_two_decimal_marks_in_one_file_are_not_guessed(read):
    _, batch = read(CLEAN.replace(",", ";").replace("-12.25", "1,225"))
    assert "'1,225' is ambiguous" in batch.rejected[0].reason


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("when,value\n1,2\n", "no header with the columns site and time"),
        (CLEAN.splitlines()[0], "there are no readings"),
        (CLEAN.replace("displacement_mm", "displacement_cm"), "if it is displacement_mm"),
        (CLEAN.replace("displacement_mm", "displacment_mm"), "if it is displacement_mm"),
        (CLEAN.replace("rainfall_mm", "displacement_mm"), "two columns named"),
        (CLEAN.replace("2024-07-0", "07/0"), "no row could be used.*line 2"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN + "x" * 200_000, "line 4: longer than"),
    ],
    ids=range(9),
)
def test_an_unusable_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)
