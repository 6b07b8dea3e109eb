import pytest

from daemon.settings import velocity_thresholds
from daemon.settings_file import load_settings
from stream_ops.errors import UserError


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "s.yaml").write_text(text, encoding="utf-8")
        return load_settings(tmp_path / "s.yaml", **options)

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("horizen: 3d", "horizen: unknown key; the nearest is 'horizon'"),
        ("sites: {a: {stations: {b: {hld: 1d}}}}", "sites.a.stations.b.hld: .* nearest is 'hold'"),
        ("velocity_mm_per_day: {amber: 5}", "velocity_mm_per_day.amber: unknown key"),
        ("velocity_mm_per_day: {yellow: 50, red: 20}", r"red \(20 mm/day\) must be above yellow"),
        ("velocity_mm_per_day: {red: .nan}", "velocity_mm_per_day.red"),
        ("velocity_mm_per_day: 50", "expected keys and values"),
        (
            "velocity_mm_per_day: {orange: 50}\nsites: {a: {velocity_mm_per_day: {red: 20}}}",
            "sites.a: with the thresholds it inherits",
        ),
        ("step: 7h", "does not fit the calendar"),
        ("step: 1m", "not a length of time"),
        ("hold: 24", "not a length of time"),
        ("step: 1min", "4320 steps of 1min, and the limit is 1000"),
        ("zone: Mars/Olympus", "not a time zone"),
        ("device: tpu", "'auto', 'cuda' or 'cpu'"),
        ("range_mm: [5, 1]", "lowest, highest"),
        ("step: 1d\nstep: 6h", "duplicate key"),
        ("step: [", "not valid YAML"),
        ("- step", "must hold keys and values"),
    ],
)
def test_bad_settings_are_refused_with_the_place_and_cause(load, text, message):
    with pytest.raises(UserError, match=f"(?s)s.yaml.*{message}"):
        load(text)


def test_a_station_inherits_what_it_does_not_set_and_keeps_its_name(load):
    settings = load(
        """
        hold: 2d
        velocity_mm_per_day: {blue: 1}
        sites:
          no:
            velocity_mm_per_day: {red: 90}
            stations:
              007: {velocity_mm_per_day: {yellow: 4}}
              1.10:
        """
    )
    station = settings.station("no", "007")
    assert [*velocity_thresholds(station.velocity_mm_per_day).values()] == [1, 4, 60, 90]
    assert str(station.hold) == "2d"
    assert [*settings.sites["no"].stations] == ["007", "1.10"]


@pytest.mark.parametrize(
    "given",
    ["red: 8", "blue: 500", "yellow: 100", "orange: 4", "blue: 9, red: 11", "blue: 40, red: 70"],
)
def test_defaults_give_way_to_the_users_thresholds(load, given):
    own = load(f"velocity_mm_per_day: {{{given}}}").velocity_mm_per_day
    thresholds = velocity_thresholds(own)
    assert dict(own.in_order()).items() <= thresholds.items()
    assert [*thresholds.values()] == sorted(set(thresholds.values()))


def test_options_override_the_file_and_its_folders_are_found_from_it(load, tmp_path):
    settings = load("step: 1h\nregistry: models", step="1d")
    assert (str(settings.step), settings.registry) == ("1d", tmp_path / "models")
    with pytest.raises(UserError, match=r"^--step: 'soon'"):
        load("", step="soon")
