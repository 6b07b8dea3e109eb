"""Other people's tables: the same readings however they are saved, or a message that says why."""

from datetime import datetime, time

import pytest
import xlsxwriter
from pydantic import ValidationError

from daemon.sources.settings import Sources
from daemon.times import iso, parse_time, year_first
from stream_ops.errors import UserError

WIDE = """When,Crack A (cm),Crack B (cm),Rain,Firmware
2024-07-01 06:00,1234.5,0.25,3.5,1.2
2024-07-13 18:00,1234.75,-9999,0,1.2
"""
MAPPING = {
    "site": "白水河",
    "time_from": "When",
    "zone": "+08:00",
    "values": {"Crack * (cm)": {"channel": "displacement_mm", "unit": "cm"}, "Rain": "rainfall_mm"},
}
VALUES = {
    ("白水河", "A", "2024-06-30T22:00:00Z", "displacement_mm", 12345.0),
    ("白水河", "B", "2024-06-30T22:00:00Z", "displacement_mm", 2.5),
    ("白水河", None, "2024-06-30T22:00:00Z", "rainfall_mm", 3.5),
    ("白水河", "A", "2024-07-13T10:00:00Z", "displacement_mm", 12347.5),
    ("白水河", None, "2024-07-13T10:00:00Z", "rainfall_mm", 0.0),
}
GERMAN = WIDE.replace(",", ";").replace(".", ",")


def dated(first, second):
    return WIDE.replace("2024-07-01 06:00", first).replace("2024-07-13 18:00", second)


SAVED_AS = {
    "clean": (WIDE, {}),
    "BOM and CRLF": ("\ufeff" + WIDE.replace("\n", "\r\n"), {"encoding": "utf8"}),
    "decimal commas": (GERMAN, {}),
    "and grouped": (GERMAN.replace("1234", "1.234"), {}),
    "and a version with a point": (GERMAN.replace("1,2\n", "1.2\n"), {}),
    "quoted decimal commas": (
        '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
        {"decimal": ","},
    ),
    "title rows": ("Export\nWhen,yesterday\n\n" + WIDE, {}),
    "blank rows": (WIDE.replace("\n", "\n\n,,,,\n"), {}),
    "full-width brackets": (WIDE.replace(" (cm)", "\uff08cm\uff09"), {}),
    "upper case": (WIDE.upper(), {}),
    "joined": (WIDE.replace("1.2\n", "1.2\n" + WIDE.splitlines()[0] + "\n", 1), {}),
    "gbk": (("导出\n" + WIDE).encode("gbk"), {"encoding": "gbk"}),
    "utf-16": (WIDE.replace(",", "\t").encode("utf-16"), {"encoding": "utf-16"}),
    "day first": (dated("01.07.2024 06:00", "13.07.24 18:00:00"), {"date_order": "dmy"}),
    "month first": (dated("7/1/2024 6:00 AM", "7/13/2024 6:00 PM"), {"date_order": "mdy"}),
    "month names": (dated("1 July 2024 06:00", '"Jul 13, 2024 6:00 pm"'), {}),
    "Chinese dates": (dated("2024年7月1日 06:00", "2024年07月13日 18:00"), {}),
    "own zones": (dated("2024-06-30T22:00Z", "2024-07-13 12:00 +02:00"), {}),
    "counted": (dated("1719784800000", "1720864800000"), {"time_unit": "ms"}),
    "date and clock": (
        WIDE.replace("When", "Day,Clock").replace(" 06", ",06").replace(" 18", ",18"),
        {"time_from": ["Day", "Clock"]},
    ),
    "own error code": (WIDE.replace("-9999", "Err"), {"error_codes": "ERR"}),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_values(read, form):
    content, keys = SAVED_AS[form]
    found = read(content, **MAPPING | keys)
    assert (set(found.values), found.rejected) == (VALUES, [])


def test_a_long_table_of_names_and_values(read):
    content = """t;sensor;what;reading
2024-07-01;7;opening;1,5
2024-07-01;7;battery;12,1
2024-07-01;gauge;rain;2
"""
    found = read(
        content,
        time_from="t",
        site_from="$file",
        station_from="sensor",
        name_from="what",
        value_from="reading",
        stations={"7": {"site": "quarry", "station": "crack"}},
        values={"opening": {"channel": "displacement_mm", "unit": "in"}, "rain": "rainfall_mm"},
    )
    assert set(found.values) == {
        ("quarry", "crack", "2024-07-01T00:00:00Z", "displacement_mm", 38.1),
        ("in", None, "2024-07-01T00:00:00Z", "rainfall_mm", 2.0),
    }


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        clock = book.add_format({"num_format": "hh:mm"})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(table):
                for column, cell in enumerate(cells):
                    sheet.write(row + 1, column + 1, cell, clock if type(cell) is time else None)
    return path


def test_a_workbook_with_a_title_and_a_sheet_of_notes(read, tmp_path):
    table = [
        ["Monthly export"],
        [],
        ["Day", "Clock", "Crack A (cm)", "Crack B (cm)", "Rain"],
        [datetime.fromisoformat("2024-07-01"), time(6), 1234.5, 0.25, 3.5],
        ["2024-07-13", "18:00", "1234.75", -9999, 0],
    ]
    path = workbook(tmp_path / "in.xlsx", Notes=[["Read weekly"]], Data=table)
    found = read(path, **MAPPING | {"time_from": ["Day", "Clock"]})
    assert (set(found.values), found.rejected) == (VALUES, [])


def test_a_second_sheet_of_readings_is_not_passed_over(read, tmp_path):
    table = [
        ["site", "station", "time", "displacement_mm"],
        ["s", 7, "2024-07-01", 1.5],
        ["s", 7, "x", 1],
    ]
    found = read(workbook(tmp_path / "one.xlsx", A=table))
    assert found.values == [("s", "7", "2024-07-01T00:00:00Z", "displacement_mm", 1.5)]
    assert found.rejected[0].line == 4
    path = workbook(tmp_path / "two.xlsx", A=table, B=table)
    with pytest.raises(UserError, match="on the sheets 'A', 'B'"):
        read(path)
    assert {each[0] for each in read(path, sheet="*", site_from="$sheet").values} == {"A", "B"}


@pytest.mark.parametrize(
    ("content", "keys", "cause"),
    [
        (dated("01/07/2024 06:00", "01-Jul-24 06:00"), {}, "set date_order"),
        (dated("13/07/2024 06:00", "13/07/2024 06:00"), {"date_order": "mdy"}, "not an ISO"),
        (dated("1719784800", "1720864800"), {}, "set time_unit"),
        (dated("2024-10-27 02:30", "2024-10-27 02:10"), {"zone": "Europe/Zurich"}, "twice"),
        (GERMAN.replace("1234,75", "1.234"), {}, "'1.234' is ambiguous"),
        (GERMAN.replace("1234,5", "1.234"), {}, "'1.234' is ambiguous"),
        ("When\tCrack A (cm)\tRain\n2024-07-01\t1,234\t0\n", {}, "decimals or thousands"),
        (WIDE.replace("Rain", "Rian"), {}, "'Rain' is missing; the nearest is 'Rian'"),
        (WIDE.replace("Crack", "Gap"), {}, "'Crack * (cm)' is missing"),
        (WIDE.replace("0.25", "0.25 cm"), {}, "'0.25 cm' is not a number"),
        (WIDE.replace("Crack B", "Crack A"), {}, "two values are mapped"),
    ],
    ids=range(11),
)
def test_what_is_in_doubt_is_set_aside_with_the_cause(read, content, keys, cause):
    found = read(content, **MAPPING | keys)
    assert found.rejected
    assert all(cause in each.reason for each in found.rejected)
    assert set(found.values) < VALUES


TOA5 = "TOA5,7\nTIMESTAMP,RECORD,Ext\nTS,RN,cm\n,,Smp\n2024-07-01 24:00:00,1,2\n"


@pytest.mark.parametrize(
    ("content", "keys", "cause"),
    [
        (WIDE, {"time_from": "Date"}, "no header with the columns Date.*When, Crack A"),
        (WIDE, {"values": {"Crack A (cm)": "displacement_mm"}}, "line 1.*seems to be in cm"),
        (TOA5, {"format": "toa5", "time_from": [], "values": {"Ext": "displacement_mm"}}, "in cm"),
        (WIDE + "When,Crack B (cm),Crack A (cm),Rain,Firmware\n", {}, "line 4: the columns change"),
        (WIDE.encode("utf-16"), {}, "state its encoding"),
        ("Timezone,Mars\n" + WIDE, {"zone": None}, "'Mars' is not a time zone"),
    ],
    ids=range(6),
)
def test_a_file_that_does_not_fit_its_mapping_is_refused(read, content, keys, cause):
    with pytest.raises(UserError, match=cause):
        read(content, **MAPPING | keys)


def test_half_a_workbook_is_refused(read, tmp_path):
    whole = workbook(tmp_path / "whole.xlsx", A=[["site", "time"]]).read_bytes()
    with pytest.raises(UserError, match="not a whole xlsx"):
        read(whole[:2000], name="half.xlsx")


@pytest.mark.parametrize(
    ("text", "order", "meant"),
    [
        ("12/31/1999 12:00 AM", "mdy", "1999-12-31T00:00:00Z"),
        ("31-Dec-99 12:30:15 PM", "dmy", "1999-12-31T12:30:15Z"),
        ("24/07/20 24:00", "ymd", "2024-07-21T00:00:00Z"),
        ("2024-07-01T06:00:00.25-03:30", "dmy", "2024-07-01T09:30:00.250Z"),
        ("Mon, 01 Jul 2024 06:00:00 GMT", None, "2024-07-01T06:00:00Z"),
        ("2024-07-01 06:00 UTC+08:00", None, "2024-06-30T22:00:00Z"),
    ],
)
def test_spellings_of_a_time(text, order, meant):
    assert iso(parse_time(year_first(text, order))) == meant


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"files": [{"values": {"a": {"channel": "tilt", "unit": "cm"}}}]}, "must end in its unit"),
        ({"files": [{"values": {"a": {"channel": "a_mm", "unit": "yd"}}}]}, "give a scale"),
        ({"files": [{"site": "a", "site_from": "b"}]}, "not both"),
        ({"files": [{"encoding": "klingon"}]}, "not an encoding"),
        ({"files": [{"date_ordre": "dmy"}]}, "the nearest is 'date_order'"),
        ({"mqtt": [{"broker": "host", "topics": "a"}]}, "HOST:PORT"),
        ({"mqtt": [{"broker": "host:1", "topics": "a/#/b"}]}, "whole last one"),
        ({"mqtt": [{"broker": "host:1", "topics": "a"}] * 2}, "own client_id"),
        ({"shared_rain": {"a": ["s"], "b": ["s"]}}, "only one rain gauge"),
    ],
)
def test_settings_that_cannot_work_are_refused(given, cause):
    with pytest.raises(ValidationError, match=cause):
        Sources.model_validate(given)


def test_one_gauge_and_one_reservoir_serve_many_sites(read):
    content = (
        "site,time,rainfall_total_mm,reservoir_level_m\ndam,2024-07-01,12,145\nc,2024-07-01,1,\n"
    )
    shared = {"shared_rain": {"dam": ["a"]}, "shared_reservoir": {"dam": ["a", "c"]}}
    found = {(site, value) for site, *_, value in read(content, sources=shared).values}
    assert found == {("dam", 12), ("dam", 145), ("a", 12), ("a", 145), ("c", 1), ("c", 145)}


def test_a_shared_forecast_keeps_the_time_that_it_is_for(read):
    content = "site,time,valid_time,rainfall_forecast_mm\ndam,2024-07-01,2024-07-02,30\n"
    values = read(content, sources={"shared_rain": {"dam": ["a"]}}).values
    shared = {(name, value) for site, *_, name, value in values if site == "a"}
    assert shared == {("rainfall_forecast_mm", 30), ("ahead_h", 24)}
