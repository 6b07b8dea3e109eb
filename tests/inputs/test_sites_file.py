import pytest
import xlsxwriter

from daemon.settings_file import load_settings
from stream_ops.attributes import ATTRIBUTES, code_of, codes_of
from stream_ops.errors import UserError

CLEAN = "site,thickness_m,lithology,step\nhill,6.5,Soil-Rock Mixture,1d\n007,unknown,,\n"
HILL = "hill: {step: 1d, attributes: {thickness_m: mid-depth, lithology: soil_rock_mixture}}"


def loaded(folder, text, name="sites.csv"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return load_settings(None, sites_file=folder / name)


def gist(settings):
    return {
        site: (codes_of(settings.attributes_of(site)), str(settings.site(site).step))
        for site in settings.sites
    }


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("thickness_m", 5.9, "shallow"),
        ("thickness_m", "6", "mid_depth"),
        ("thickness_m", "Ultra-deep", "ultra_deep"),
        ("elevation_m", -20, "low"),
        ("elevation_m", 4192, "ultra_high"),
        ("volume_m3", 900, "ultra_small"),
        ("volume_m3", "6e7", "mega"),
        ("slope_angle_deg", 50, "precipitous"),
        ("aspect_deg", 45, "north"),
        ("aspect_deg", 46, "east"),
        ("aspect_deg", 315, "west"),
        ("aspect_deg", 355, "north"),
        ("planar_shape", "Irregular Semi-circular", "irregular_semicircular"),
        ("profile_shape", "Arc-shaped", "arc"),
        ("climate", "Tropical Monsoon Climate", "tropical_monsoon"),
        ("annual_rainfall_mm", 1200, "high"),
        ("lithology", "Unknown", "unknown"),
        ("volume_m3", "N/A", "unknown"),
    ],
)
def test_numbers_and_names_fall_in_the_papers_classes(name, value, expected):
    assert ("unknown", *ATTRIBUTES[name].classes)[code_of(name, value)] == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("s.csv", "Ours\nSite;Thickness (m);Lithology;Step\nhill;6,5;soil rock mixture;1d\n007;;;"),
        ("s.csv", CLEAN + "hill,6.5,,\n"),
        ("s.yaml", f"{HILL}\n007:"),
        ("s.yml", f"sites:\n  007:\n  {HILL}"),
    ],
)
def test_a_file_as_saved_gives_the_clean_result(tmp_path, name, text):
    expected = {"hill": ([2, 0, 0, 0, 0, 3, 0, 0, 0, 0], "1d"), "007": ([0] * 10, "6h")}
    assert gist(loaded(tmp_path, text, name)) == gist(loaded(tmp_path, CLEAN)) == expected


def test_a_workbook_serves_too(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["site", "station", "aspect_deg"])
        sheet.write_row(1, 0, ["hill", "A", 180])
    site = load_settings(None, sites_file=tmp_path / "s.xlsx").sites["hill"]
    assert (codes_of(site.attributes)[4], [*site.stations]) == (3, ["A"])


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("s.csv", "site,volume\nhill,5", "line 1: unknown column 'volume'.*'volume_m3'"),
        ("s.csv", "site,lithology\nhill,clay", "line 2: lithology 'clay' is not soil, rock"),
        ("s.csv", "site,slope_angle_deg\nhill,120", "line 2: .*120 is not from 0 to 90"),
        ("s.csv", "site,aspect_deg\nhill,10\nhill,200", "line 3: .*200 here and 10"),
        ("s.csv", "site,aspect_deg\n,10", "line 2: site is missing"),
        ("s.csv", "site,step\nhill,often", "s.csv: sites.hill.step"),
        ("s.csv", "name,step\nhill,1d", "no header with a column named site"),
        ("s.csv", "site\n白水河".encode("gbk"), "not UTF-8"),
        ("s.yaml", "hill: {attributes: {aspect: 3}}", "attributes.aspect: .*'aspect_deg'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_place(tmp_path, name, text, said):
    with pytest.raises(UserError, match=said):
        loaded(tmp_path, text, name)


def test_the_settings_find_the_file_and_go_before_it(tmp_path):
    (tmp_path / "sites.csv").write_text(CLEAN)
    own = "sites_file: sites.csv\nsites: {hill: {step: 1h, attributes: {aspect_deg: 90}}}"
    (tmp_path / "own.yaml").write_text(own)
    settings = load_settings(tmp_path / "own.yaml")
    assert gist(settings)["hill"] == ([2, 0, 0, 0, 2, 3, 0, 0, 0, 0], "1h")
    assert gist(type(settings).model_validate_json(settings.shaping_json())) == gist(settings)
