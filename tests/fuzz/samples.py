"""One small, sound, made-up input for each reader, with the mapping that it needs."""

import io
import json
from datetime import datetime

import xlsxwriter

TIME, LATER = "2024-03-01T00:00:00Z", "2024-03-01T06:00:00Z"
AT = {"site": "hill", "station": "A"}
READINGS = [
    AT | {"time": TIME, "displacement_mm": 1.5, "rainfall_mm": 2, "head_m": 3.5},
    AT | {"time": LATER, "displacement_mm": 1.7, "maintenance": "cleaned"},
    {"site": "hill", "station": "G", "time": TIME, "north_mm": 1, "east_mm": 2, "up_mm": 3},
    {"site": "hill", "time": LATER, "rainfall_total_mm": 7, "reservoir_level_m": 150.2},
    {"site": "hill", "time": TIME, "valid_time": LATER, "rainfall_forecast_mm": 4},
    {"site": "hill", "time": TIME, "ahead_h": 720, "reservoir_plan_m": 145},
]
ENTRY = AT | {
    "time": TIME,
    "entry": {"action": "minimum_level", "level": "blue", "name": "duty", "note": "cracks"},
}
CSV = (
    "site,station,time,displacement_mm,rainfall_mm,head_m\n"
    f'hill,A,{TIME},1.5,2,3.5\n"hill",A,{LATER},1.7,,3.6\n'
)
_GAP = {"values": {"gap": {"channel": "displacement_mm", "unit": "cm"}}}
_DEVICE = {"device_id": "A", "application_ids": {"application_id": "hill"}}
_TENV3 = "HILL 24MAR01 2024.16 {} 2303 5 -78.4 10 0.25 20 0.5 30 0.75 0.1 1 1 1 0 0 0\n"

PAYLOADS = {
    "json": (_GAP, [AT | {"time": TIME, "gap": 1.5}]),
    "chirpstack": (
        _GAP,
        {"deviceInfo": {"applicationName": "hill", "deviceName": "A"}, "time": TIME}
        | {"data": "AA==", "object": {"gap": 1.5, "more": {"volts": [3, 4]}}},
    ),
    "things-stack": (
        _GAP,
        {"end_device_ids": _DEVICE, "received_at": TIME}
        | {"uplink_message": {"frm_payload": "AA==", "decoded_payload": {"gap": 1.5}}},
    ),
    "telegraf": (_GAP, {"metrics": [{"tags": AT, "timestamp": 1709251200, "fields": {"gap": 1}}]}),
    "senml": (
        {"site": "hill", "values": {"*:gap m": {"channel": "displacement_mm", "unit": "m"}}},
        [
            {"bn": "A:", "bt": 1709251200, "bu": "m", "bv": 1, "bver": 10, "n": "gap", "v": 0.5},
            {"n": "gap", "t": 60, "s": 0.6},
        ],
    ),
    "dp": (
        {},
        {
            "484": {
                "L1_LF_1": {TIME: 1.5},
                "L1_GP_1": {"1709251200000": {"gpsTotalX": 1, "gpsTotalY": 2}},
            }
        },
    ),
}
TEXTS = {
    "own.csv": (None, CSV),
    "own.jsonl": (None, "".join(json.dumps(each) + "\n" for each in READINGS)),
    "wide.csv": (
        {"site": "hill", "time_from": ["Date", "Time"], "date_order": "dmy", "zone": "Europe/Rome"}
        | {"values": {"Crack * (cm)": _GAP["values"]["gap"], "Rain": "rainfall_total_mm"}},
        "Logger 7\nDate;Time;Crack A (cm);Crack B (cm);Rain\n"
        "01/03/2024;06:00;1,5;2,5;7\n02/03/2024;6:00 PM;1,6;-9999;8,5\n",
    ),
    "long.tsv": (
        {"site": "hill", "time_from": "at", "time_unit": "s", "station_from": "id"}
        | {"name_from": "what", "value_from": "value", **_GAP},
        "at\tid\twhat\tvalue\n1709251200\tA\tgap\t1.5\n1709272800\tA\tgap\t1.6\n",
    ),
    "logger.dat": (
        AT | _GAP | {"format": "toa5"},
        '"TOA5","hill","CR1000","1","Std","CPU:a.CR1","1","Table1"\n"TIMESTAMP","RECORD","gap"\n'
        '"TS","RN","cm"\n"","","Smp"\n"2024-03-01 06:00:00",0,1.5\n"2024-03-01 12:00:00",1,"NAN"\n',
    ),
    "degrees.pos": (
        None,
        "%  GPST latitude(deg) longitude(deg) height(m) Q ns\n"
        "2024/03/01 06:00:00.0 -0.25 -78.4 2800.0 1 9\n2303 453600.0 -0.25 -78.4 2800.1 1 9\n",
    ),
    "ecef.pos": (
        None,
        "%  UTC x-ecef(m) y-ecef(m) z-ecef(m) Q ns\n"
        "2303 453600.0 1283057.1 -6250548.2 -27655.3 1 9\n",
    ),
    "daily.tenv3": (None, _TENV3.format(60370) + _TENV3.format(60371)),
}
SITES = "site;station;zone;step;latitude;longitude\nhill;A;Europe/Rome;1d;46,1;11,2\nhill;B;;;;\n"
SCHEDULE = f"time,reservoir_level_m\n{TIME},150.5\n{LATER},149\n"
SETTINGS = """\
step: 6h
horizon: 3d
zone: Europe/Rome
velocity_mm_per_day: {yellow: 10, red: 400}
retention: {readings: 24mo}
receivers:
  desk: {type: alertmanager, url: "http://127.0.0.1:9093", sites: [hill]}
sources:
  files: [{match: a.csv, site: hill, encoding: gbk, values: {gap: displacement_mm}}]
sites:
  hill:
    attributes: {latitude: 46.1, longitude: 11.2}
    triggers: {rain_alpha: 14, antecedent_over: 15d}
    stations:
      A: {range_mm: [0, 500], hold: 24h, interval: 1h, channels: {head_m: {yellow: 3}}}
"""


def workbook():
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["site", "station", "time", "displacement_mm"])
        for day in (1, 2):
            sheet.write_row(day, 0, ["hill", 7, datetime.fromisoformat(f"2024-03-0{day}"), 1.5])
    return packed.getvalue()
