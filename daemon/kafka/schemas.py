"""JSON Schemas of the messages, made from the types that the worker uses."""

from typing import Any

from pydantic import TypeAdapter

from daemon.alerts import Alert
from daemon.kafka.notes import NOTES
from daemon.kafka.outputs import Cleaned, Forecast, Journal, Rejected
from daemon.messages import READINGS_SCHEMA

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def schemas() -> dict[str, dict[str, Any]]:
    """By topic; and `note`, the header that slopewatch puts on its own records among readings."""
    types: dict[str, Any] = {
        "cleaned": Cleaned,
        "journal": Journal,
        "forecasts": Forecast,
        "alerts": Alert,
        "rejected": Rejected,
    }
    made = {name: TypeAdapter(kind).json_schema() for name, kind in types.items()}
    made |= {"readings": READINGS_SCHEMA, "note": NOTES.json_schema()}
    return {name: {"$schema": DIALECT, **schema} for name, schema in made.items()}
