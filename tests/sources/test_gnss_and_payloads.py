"""The forms of RTKLIB and of JSON senders that the saved samples do not show."""

import json
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymap3d import enu2ecef, enu2geodetic

from daemon.messages import Unreadable
from daemon.sources.dp import unframed
from daemon.sources.payloads import PayloadReader
from daemon.sources.settings import Mapping, PayloadFormat
from stream_ops.errors import UserError

HOME = (-0.25, -78.4, 2800.0)
MOVED_M = (0.03, -0.04, -0.01)


def sexagesimal(degrees):
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    return f"-{minutes // 60:.0f} {minutes % 60:02.0f} {seconds:.7f}"


def as_degrees(enu, spelt="{:.11f}".format):
    latitude, longitude, height = enu2geodetic(*enu, *HOME)
    return f"{spelt(latitude)} {spelt(longitude)} {height:.4f}"


POSITIONS = {
    "latitude(deg) longitude(deg) height(m)": as_degrees,
    "latitude(d'\") longitude(d'\") height(m)": lambda enu: as_degrees(enu, sexagesimal),
    "x-ecef(m) y-ecef(m) z-ecef(m)": lambda enu: "{:.5f} {:.5f} {:.5f}".format(
        *enu2ecef(*enu, *HOME)
    ),
    "e-baseline(m),n-baseline(m),u-baseline(m)": lambda enu: "{},{},{}".format(*enu),
}


@pytest.mark.parametrize("columns", POSITIONS)
def test_each_form_of_position_gives_the_same_movement_across_files(read, columns):
    before, after = (
        read(
            f"%  UTC  {columns} Q ns\n2024/07/01 06:00:00.0 {POSITIONS[columns](enu)} 1 9\n",
            "a.pos",
        )
        for enu in ((0, 0, 0), MOVED_M)
    )
    moved = [after.of(c)[0][1] - before.of(c)[0][1] for c in ("east_mm", "north_mm", "up_mm")]
    assert moved == pytest.approx([30, -40, -10], abs=0.5)


@pytest.mark.parametrize(
    ("system", "stamp", "meant"),
    [
        ("GPST", "2320 116400.000", "2024-06-24T08:19:42Z"),
        ("GPST", "2017/01/01 00:00:16.000", "2016-12-31T23:59:59Z"),
        ("GPST", "2017/01/01 00:00:18.000", "2017-01-01T00:00:00Z"),
        ("JST", "2024/07/01 09:00:00.000", "2024-07-01T00:00:00Z"),
    ],
)
def test_rtklib_times_come_out_in_utc(read, system, stamp, meant):
    found = read(f"%  {system} e-baseline(m)\n{stamp} 1 2 3 1 9\n{stamp} 1 2 3 1\n", "a.pos")
    assert found.of("north_mm") == [(meant, 2000)]
    assert [(each.line, each.reason) for each in found.rejected] == [(3, "the line is cut short")]


def test_a_solution_with_no_header_is_not_guessed_at(read):
    with pytest.raises(UserError, match="line 1: no % line"):
        read("2024/07/01 06:00:00.0 1 2 3 1 9\n", "a.pos")


def test_only_uplinks_are_readings(read):
    device = {
        "time": "2024-07-01T06:00:00Z",
        "deviceInfo": {"applicationName": "a", "deviceName": "d"},
    }
    events = [
        {**device, "devAddr": "00189440"},
        {**device, "margin": 6, "batteryLevel": 75.3},
        {**device, "data": "qg==", "object": {"time": 17, "crack": {"cm": "1.5"}}},
        {**device, "data": "qg==", "object": {"krack": 1}},
    ]
    values = {"crack.cm": {"channel": "displacement_mm", "unit": "cm"}}
    found = read(json.dumps(events), "up.json", format="chirpstack", values=values)
    assert found.values == [("a", "d", "2024-07-01T06:00:00Z", "displacement_mm", 15)]
    assert [(each.line, each.reason[:25]) for each in found.rejected] == [
        (4, "it has none of the values")
    ]


def test_any_json_by_its_paths(read):
    payload = {"log": [{"id": 7, "at": {"s": 1719813600}, "ch": [0.5, 2]}]}
    keys = {"records_at": "log", "station_from": "id", "time_from": "at.s", "time_unit": "s"}
    found = read(
        json.dumps(payload), "a.jsonl", site="s", values={"ch.1": "displacement_mm"}, **keys
    )
    assert found.values == [("s", "7", "2024-07-01T06:00:00Z", "displacement_mm", 2)]


def test_senml_times_count_from_arrival_and_its_unit_is_part_of_the_name():
    values = {"* m": {"channel": "displacement_mm", "unit": "m"}}
    reader = PayloadReader(Mapping(site="s", values=values), "senml")
    pack = [{"bn": "crack", "bv": 1, "n": "7", "u": "m", "v": 0.5, "t": -60}, {"u": "V", "v": 3}]
    assert reader.messages(pack, {"$received": "2024-07-01T06:00:00Z"}) == [
        {"site": "s", "station": "crack7", "time": "2024-07-01T05:59:00Z", "displacement_mm": 1500}
    ]
    assert "when it was sent, which is not known" in reader.messages(pack, {})[0].reason
    assert "wrong type" in reader.messages([{"n": 1, "v": "x"}], {})[0].reason


def test_a_dp_frame_is_taken_off():
    assert unframed(b'\x02\x00\x07{"a":1}') == unframed(b'{"a":1}') == b'{"a":1}'


KEYS = st.sampled_from(["time", "object", "fields", "L1_LF_1", "bv", "bt", "n", "v", "t", "", "$"])
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from([0, 10**400]) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@given(ANY_JSON)
def test_no_payload_can_block_a_subscription(payload):
    """One that raised would never be acknowledged, and would come again for ever."""
    for sender in get_args(PayloadFormat):
        messages = PayloadReader(Mapping(), sender).messages(payload, {})
        assert all(isinstance(message, dict | Unreadable) for message in messages)
