"""Making an operator's entry: check it, then answer alarms or hand it to the engine."""

from sqlite3 import Connection
from types import SimpleNamespace

from daemon.duty import answers
from daemon.duty.desk import Desk, Host
from daemon.entries import Entered, Entry, as_message, require_confirmation
from daemon.service import archive
from daemon.times import parse_time
from stream_ops.entries import may_lower
from stream_ops.errors import UserError
from stream_ops.rows import INPUT_KINDS
from stream_ops.vocabulary import GREEN, LEVELS

ANSWERS = {
    "acknowledge": answers.acknowledge,
    "shelve": answers.shelve,
    "all_clear": answers.all_clear,
}
DONE = {
    "minimum_level": "The minimum level is {level}.",
    "exclude": "{station} no longer counts towards any level. Its readings are still kept.",
    "include": "{station} counts again.",
    "maintenance": "A step of {station} within a day of {time} is taken as the instrument's.",
    "drill": "The drill is on its way.",
}


def enter(desk: Desk, entry: Entry, token: str | None) -> str:
    """Return what was done. Raises UserError, and then nothing was."""
    host = desk.host
    now = host.clock()
    _check_names(host, entry)
    if entry.action in ANSWERS:
        with host.database.writing() as db:
            done = ANSWERS[entry.action](db, host.settings, entry, now)
            archive.add_entries(db, [Entered.of(entry, now, token)], now)
        desk.wake_couriers()
        return done

    try:
        if entry.time:
            parse_time(entry.time, host.settings.site(entry.site).zone)
    except ValueError as error:
        raise UserError(str(error)) from None
    # The engine checks this too, in case the level rises while the entry is on its way.
    level = _level_of(host, entry)
    with host.database.reading() as db:
        minimum = _minimum_of(db, entry)
    asked = LEVELS.index(entry.level or "green")
    row = SimpleNamespace(kind=INPUT_KINDS.index(entry.action), minimum_level=asked)
    if may_lower(row, level, minimum):
        require_confirmation(entry, f"allow {LEVELS[max(level, minimum)]} to fall")
    host.submit(as_message(entry, now, token))
    return DONE[entry.action].format(**vars(entry))


def _check_names(host: Host, entry: Entry) -> None:
    """A misspelt name would make an entry that does nothing, while its maker thinks it has."""
    site, listed = host.roster.site_numbers.get(entry.site), host.settings.sites.get(entry.site)
    if site is None and listed is None:
        raise UserError(f"there is no site {entry.site!r}")
    stations = {*(listed.stations if listed else ())}
    stations.update(() if site is None else host.roster.station_numbers[site].copy())
    if entry.station is not None and entry.station not in stations:
        raise UserError(f"there is no station {entry.station!r} at {entry.site!r}")


def _level_of(host: Host, entry: Entry) -> int:
    site = host.roster.site_numbers.get(entry.site)
    number = None if site is None else host.roster.station_numbers[site].get(entry.station or "")
    return GREEN if number is None else LEVELS.index(host.status_of(number).level)


def _minimum_of(db: Connection, entry: Entry) -> int:
    found = db.execute(
        "SELECT level FROM entries WHERE action = 'minimum_level' AND site = ? AND station IS ? "
        "ORDER BY cursor DESC LIMIT 1",
        [entry.site, entry.station],
    ).fetchone()
    return LEVELS.index(found[0]) if found else GREEN
