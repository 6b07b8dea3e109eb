"""A first look at a user's file: the mapping that it seems to call for, with the reasons."""

import io
import itertools
import re
from contextlib import suppress
from pathlib import Path

from daemon.files import format_of, lines_of, not_text, payloads_of, tables_of
from daemon.sources.json_paths import PRESETS, Record, at_path
from daemon.sources.payloads import PayloadReader
from daemon.sources.settings import FileMapping
from daemon.sources.survey.draft import Draft
from daemon.sources.survey.table import looks_like_header, survey_table
from daemon.sources.survey.time import draft_time
from daemon.sources.survey.values import draft_values
from daemon.sources.table import NoHeader
from stream_ops.errors import UserError

SAMPLED_PAYLOADS = 200


def survey(path: Path, told: dict[str, str]) -> Draft:
    """`told` holds the keys of the mapping that the user gave on the command line."""
    draft, mapping = Draft(path, told), FileMapping.model_validate(told)
    kind = format_of(path, mapping)
    with path.open("rb") as binary, io.TextIOWrapper(binary, mapping.encoding) as text:
        try:
            if kind == "table":
                sheets = tables_of(binary, lines_of(text), path, looks_like_header, mapping.sheet)
                survey_table(draft, sheets[0])
            elif kind == "json":
                payloads = itertools.islice(payloads_of(text, path), SAMPLED_PAYLOADS)
                _survey_payloads(draft, [each for _, each in payloads if isinstance(each, dict)])
            else:
                draft.set("format", kind)
                draft.set("site", path.stem, "the slope's name")
                if kind == "pos":
                    draft.set("station", path.stem, "the antenna's name")
                    draft.set("qualities", [1], "1 is a fix; add 2 for float or 6 for PPP")
        except UnicodeError:
            raise UserError(f"{not_text(path, mapping.encoding)}; here, with --encoding") from None
        except NoHeader:
            raise UserError(
                f"{path} has no row of headings with a column named like a date or a time"
            ) from None
    return draft


def _survey_payloads(draft: Draft, payloads: list[dict[str, object]]) -> None:
    if not payloads:
        raise UserError(f"{draft.path} holds no JSON object")
    sender = _sender_of(payloads[0])
    draft.set("format", sender, "the same keys serve under mqtt, with broker and topics for match")
    reader, records = PayloadReader(FileMapping(), sender), list[Record]()
    for payload in [payloads] if sender == "senml" else payloads:
        with suppress(ValueError):  # The first rows, read with these settings, will show why.
            records += reader.records(payload, {})
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: [str(record.get(name, "")) for record in records] for name in names}

    for what in ("site", "station"):
        (path,) = PRESETS.get(sender, {}).get(f"{what}_from", [what])
        if path in columns or at_path(payloads[0], path):
            draft.set(f"{what}_from", path)
        elif what == "site" or sender != "dp":
            draft.set(what, draft.path.stem, f"or {what}_from, with a path in the message")
    if sender == "json":
        draft_time(draft, columns)
    elif sender == "telegraf":
        draft.set("time_unit", "s", "as json_timestamp_units in Telegraf's settings")
    if sender != "dp":
        unread = [*draft.names_used, *PRESETS.get(sender, {}).get("time_from", ["time"])]
        draft_values(draft, {n: cells for n, cells in columns.items() if n not in unread}, {})


def _sender_of(payload: dict[str, object]) -> str:
    signs = {"deviceInfo": "chirpstack", "end_device_ids": "things-stack", "fields": "telegraf"}
    signs |= {"metrics.0.fields": "telegraf", "bn": "senml", "n": "senml"}
    for path, sender in signs.items():
        if at_path(payload, path) is not None:
            return sender
    codes = (code for inner in payload.values() if isinstance(inner, dict) for code in inner)
    return "dp" if any(re.fullmatch(r"[A-Z]\d_[A-Z]{2}_\w+", code) for code in codes) else "json"
