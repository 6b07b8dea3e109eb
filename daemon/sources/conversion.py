"""One source value into its channel's unit, with the source's error codes taken out first."""

from daemon.settings import StationSettings
from daemon.sources.settings import Mapping, Value
from daemon.sources.units import unit_in, unit_of_channel
from stream_ops.rows import CHANNELS

NO_VALUE = "NaN"
USUAL_ERROR_CODES = StationSettings().error_codes


class Conversion:
    def __init__(self, name: str, stated: str | None, value: Value, mapping: Mapping) -> None:
        """Raises ValueError if the source states a unit that the mapping overlooks."""
        found, wanted = unit_in(f"({stated})" if stated else name), unit_of_channel(value.channel)
        if found and wanted and found != wanted and not value.unit and value.scale == 1:
            raise ValueError(
                f"{name!r} seems to be in {found}, and {value.channel} is in {wanted}: "
                f"set its unit to {found}, or to {wanted} if it is so already"
            )
        self._factor, self._offset = value.factor, value.offset
        self._is_note = value.channel == "maintenance"
        codes = mapping.error_codes if value.error_codes is None else value.error_codes
        if codes is None:
            # The engine can tell a code from a series passing through it, but only unconverted.
            is_judged = value.channel in CHANNELS and (self._factor, self._offset) == (1, 0)
            codes = [] if is_judged else [*USUAL_ERROR_CODES]
        self._codes = {*map(_number_or_text, codes)}

    def of(self, given: object) -> object:
        """What is no number is passed on, for the decoder to refuse with the rest of its checks."""
        if self._is_note or isinstance(given, bool) or not isinstance(given, (str, int, float)):
            return given
        number = _number_or_text(given)
        if number in self._codes:
            return NO_VALUE
        if isinstance(number, str):
            return given
        converted = round(number * self._factor + self._offset, 9)
        return converted if converted - converted == 0 else NO_VALUE


def _number_or_text(given: str | float) -> str | float:
    try:
        return float(given) if "_" not in str(given) else str(given).lower()
    except (ValueError, OverflowError):
        return str(given).lower()
