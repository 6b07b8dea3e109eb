"""`slopewatch init`: settings that load and read the file, or a question where it cannot know."""

import pytest
from rig import real_data
from typer.testing import CliRunner

from daemon.cli import app
from daemon.files import read_file
from daemon.settings_file import load_settings


@pytest.fixture
def init(tmp_path):
    def init(file, *options):
        if isinstance(file, str):
            (tmp_path / "log [1].csv").write_text(file, encoding="utf-8")
            file = tmp_path / "log [1].csv"
        out = tmp_path / "settings.yaml"
        done = CliRunner().invoke(app, ["init", str(file), "--out", str(out), *options])
        if done.exception:
            return str(done.exception), None
        return done.output, [m for _, m in read_file(file, sources=load_settings(out).sources)]

    return init


SHOWN = {
    "china_dp_type2.jsonl": "484021 L1_LF_1: displacement_mm 11.2",
    "chirpstack_v4_up.json": "give the device a payload decoder",
    "ngl_HUSB.tenv3": "north_mm 4887103336.7",
    "qili.xlsx": "Nothing was taken for movement",
    "rtklib_fix_and_float.pos": "11 refused",
    "rtklib_static_llh.pos": "2024-06-24T08:19:42Z",
    "senml_multi.json": "2011-10-31T13:25:24Z",
    "telegraf_batch.json": "field_1 30",
    "toa5_field_hc2s3.dat": "airtemp_hc2s3_s01 -1.849705",
    "toa5_field_nan_7999.dat": "pressure_l 1013",
    "tts_v3_up.json": "app1 / dev1: temperature 1",
    "usgs_CCmiddle_daily_1997_2002.csv": "rainfall_total_mm 0",
    "usgs_CCtoe_daily_2001_2017.csv": "toe_E5_A: displacement_mm 5",
    "worldsensing_standard.csv": "2024-04-15T04:35:00Z",
}


@pytest.mark.parametrize("name", SHOWN)
def test_it_shows_how_each_saved_file_is_read(init, name):
    said, messages = init(real_data() / "as-saved" / name)
    assert SHOWN[name] in said
    assert messages


def test_it_asks_rather_than_guess_the_order_of_a_date(init, tmp_path):
    hobo = real_data() / "as-saved" / "hobo_hoboware.csv"
    assert "Give --date-order, as dmy or ymd" in init(hobo)[0]
    assert not (tmp_path / "settings.yaml").exists()
    assert "2024-07-20T21:00:00Z" in init(hobo, "--date-order", "ymd")[0]
    assert "exists already" in init(hobo, "--date-order", "ymd")[0]


def test_a_long_table_in_another_language_with_awkward_names(init):
    content = "Bericht\nDatum;Zeit;Punkt;Verschiebung: #1 [cm]\n" + "".join(
        f"{day}.07.2024;06:00;{point};{day},5\n" for day in (12, 13, 14) for point in ("P1", "P2")
    )
    _, messages = init(content, "--site", "=坡: #2", "--zone", "Europe/Zurich")
    assert messages[1] == {
        "site": "=坡: #2",
        "station": "P2",
        "time": "2024-07-12T04:00:00Z",
        "displacement_mm": 125.0,
    }


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("a,b\n1,2\n", [], "no row of headings"),
        ("time,b\n", [], "nothing named like a date"),
        ("time,b\nsoon,2\n", [], "'soon' in 'time' is not a known time"),
        ("time,b\n2024-07-01,2\n", ["--zone", "Mars"], "--zone: 'Mars' is not a time zone"),
    ],
)
def test_what_it_cannot_read_is_explained(init, content, options, cause):
    assert cause in init(content, *options)[0]
