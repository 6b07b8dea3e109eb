"""Reading the settings strictly from YAML, with a sites file and the command line's options."""

from pathlib import Path
from typing import Any

from pydantic import (
    ValidationError,
)
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from daemon.settings import Settings, SiteSettings, VelocityThresholds, layered
from daemon.sites_table import read_sites_table
from stream_ops.errors import UserError
from stream_ops.grid import MOST_LEADS

MOST_BYTES = 32 * 2**20
MOST_VALUES = 3_000_000


def load_settings(path: Path | None, **overrides: object) -> Settings:
    """Read `path`, with the command line's options in place of its top-level keys."""
    given = _read_yaml(path) if path else {}
    options = {key: value for key, value in overrides.items() if value is not None}
    settings = _validated(given | options, path, options)
    # A folder named in the file is found from the file, wherever the command is run.
    in_file = {"registry", "data_dir", "sites_file"} & (given.keys() - options.keys())
    folders = {key: path.parent / getattr(settings, key) for key in in_file if path}
    if path and "sources" in given:
        folders["sources"] = settings.sources.found_from(path.parent)
    settings = settings.model_copy(update=folders)
    if sites_file := settings.sites_file:
        settings = settings.model_copy(update={"sites": _with_sites_of(sites_file, settings.sites)})
    _check_layers(settings, f"{path or sites_file}: " if path or sites_file else "")
    return settings


def _validated(given: dict[str, Any], path: Path | None, options: dict[str, object]) -> Settings:
    try:
        return Settings.model_validate(given)
    except ValidationError as invalid:
        problems = [_describe(error, path, options) for error in invalid.errors()[:10]]
        raise UserError("\n".join(problems)) from None


def _with_sites_of(path: Path, own: dict[str, SiteSettings]) -> dict[str, SiteSettings]:
    """What the settings say of a site goes before what the sites file does."""
    if not path.is_file():
        raise UserError(f"there is no sites file at {path}")
    if path.suffix.lower() in (".yaml", ".yml"):
        given = _read_yaml(path)
        given = given if [*given] == ["sites"] else {"sites": given}
    else:
        given = {"sites": read_sites_table(_within_limit(path))}
    listed = _validated(given, path, {}).sites
    return listed | {
        name: layered(listed[name], site, SiteSettings) if name in listed else site
        for name, site in own.items()
    }


def _within_limit(path: Path) -> Path:
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path}: settings may be at most {MOST_BYTES // 2**20} MB")
    return path


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        # Every scalar stays text until its type is known, so a station named 007 keeps its name.
        given = YAML(typ="base", pure=True).load(_within_limit(path)) or {}
    except (YAMLError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(given, dict):
        raise UserError(f"{path} must hold keys and values, such as 'step: 6h'")
    # A few lines of aliases can stand for billions of values.
    values: list[Any] = [given]
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
            if len(values) > MOST_VALUES:
                raise UserError(f"{path} has over {MOST_VALUES:,} values, counting its aliases")
    return given


def _describe(error: ErrorDetails, path: Path | None, options: dict[str, object]) -> str:
    keys = [*map(str, error["loc"])]
    if error["type"] == "unknown_key":
        keys.append(error["ctx"]["key"])
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "model_type":
        message = "expected keys and values here"
    if keys and keys[0] in options:
        return f"--{keys[0].replace('_', '-')}: {message}"
    return f"{path}: {'.'.join(keys)}: {message}" if keys else f"{path}: {message}"


def _check_layers(settings: Settings, place: str) -> None:
    """Values that are sound alone may not be once a site or station overrides some of them."""
    for site, own in {"": SiteSettings(), **settings.sites}.items():
        where = f"{place}sites.{site}: " if site else place
        in_force = settings.site(site)
        if in_force.leads > MOST_LEADS:
            raise UserError(
                f"{where}a horizon of {in_force.horizon} is {in_force.leads} steps of "
                f"{in_force.step}, and the limit is {MOST_LEADS}: shorten the horizon"
            )
        for station in (None, *own.stations):
            thresholds = settings.station(site, station).velocity_mm_per_day
            try:
                VelocityThresholds.model_validate(thresholds.given())
            except ValidationError as invalid:
                cause = invalid.errors()[0]["msg"].removeprefix("Value error, ")
                where += f"stations.{station}: " if station else ""
                raise UserError(f"{where}with the thresholds it inherits, {cause}") from None
