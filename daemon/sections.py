"""What every section of the settings is made of."""

import difflib
from collections.abc import Collection, Iterable
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from stream_ops.grid import Span


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone such as UTC or Asia/Shanghai") from None
    return name


def _span(value: object) -> Span:
    return value if isinstance(value, Span) else Span.parse(str(value))


Duration = Annotated[Span, PlainValidator(_span), PlainSerializer(str)]
Step = Annotated[Duration, AfterValidator(Span.check_as_step)]
Zone = Annotated[str, AfterValidator(_known_zone)]
Positive = Annotated[float, Field(gt=0)]


def refuse_unknown_keys(given: Iterable[str], known: Collection[str]) -> None:
    for key in given:
        if key not in known:
            nearest = difflib.get_close_matches(key, known, n=1, cutoff=0)[0]
            message = "unknown key; the nearest is '{nearest}'"
            raise PydanticCustomError("unknown_key", message, {"key": key, "nearest": nearest})


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        refuse_unknown_keys(given if isinstance(given, dict) else (), cls.model_fields)
        return {} if given == "" else given

    def given(self) -> dict[str, Any]:
        """The keys that the user wrote."""
        return {key: getattr(self, key) for key in self.model_fields_set}
