import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from daemon.commands import models
from model_registry import bundle as bundles
from model_registry.bundle import Bundle, starter
from model_registry.store import Registry
from stream_ops.errors import UserError


@pytest.fixture
def registry(tmp_path):
    """Two bundles, of which the second is live."""
    registry = Registry(tmp_path / "registry")
    for step in ("6h", "1d"):
        registry.promote(registry.publish(starter().amended(step=step)))
    return registry


def command(registry, *words):
    words = [*words, "--registry", str(registry.path)]
    return CliRunner().invoke(models.app, words, catch_exceptions=False).output


def test_a_missing_registry_is_empty_and_is_not_made_by_reading(tmp_path):
    registry = Registry(tmp_path / "none")
    assert (registry.live_version(), registry.versions()) == (None, [])
    assert not registry.path.exists()


def test_a_published_bundle_comes_back_whole_and_serves_its_own_step(registry):
    loaded = registry.load(registry.live_version())
    assert (loaded.version, loaded.graphs) == ("v2", starter().graphs)
    assert (loaded.serves("1d"), loaded.serves("6h")) == (True, False)
    assert starter().serves("1mo")


def test_rollback_undoes_promotions_down_to_the_starter(registry):
    registry.promote("v1")
    assert [registry.rollback() for _ in range(3)] == ["v2+v1", "v1", None]
    with pytest.raises(UserError, match="nothing to roll back"):
        registry.rollback()


@pytest.mark.parametrize("name", ["stepwise.onnx", "manifest.json", "manifest.sha256"])
@pytest.mark.parametrize("damage", ["cut", "removed"])
def test_a_damaged_file_is_named_and_cannot_go_live(registry, name, damage):
    file = registry.path / "bundles/v1" / name
    file.unlink() if damage == "removed" else file.write_bytes(file.read_bytes()[:40])
    for attempt in (lambda: registry.promote("v1"), registry.rollback):
        with pytest.raises(UserError, match=f"v1.{file.stem}"):
            attempt()
    assert registry.live_version() == "v2"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2, "models": "of a new kind"}, "format 2.*upgrade"),
        ({"inputs": "older-features"}, "older-features.*train it again"),
        ({"centroids": {}}, "centroid"),
        ({"seed": 99}, "checksum"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(registry, change, cause):
    file = registry.path / "bundles/v2/manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(UserError, match=cause):
        registry.load("v2")


def test_an_unknown_version_is_told_what_there_is(registry):
    with pytest.raises(UserError, match="v1, v2"):
        registry.load("../bundles/v1")


def test_promoting_repairs_a_damaged_note(registry):
    (registry.path / "live.json").write_text("{")
    with pytest.raises(UserError, match=r"live\.json"):
        registry.live_version()
    registry.promote("v1")
    assert registry.live_version() == "v1"


def test_a_publish_that_fails_half_way_leaves_the_registry_whole(registry, monkeypatch):
    def disk_fills(path, content, write=bundles.write_durably):
        if path.name == "manifest.json":
            raise OSError("No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(bundles, "write_durably", disk_fills)
        with pytest.raises(UserError, match="No space"):
            registry.publish(starter())
    assert (registry.versions(), registry.live_version()) == (["v1", "v2"], "v2")
    assert registry.load(registry.publish(starter())).version == "v3"


def test_publishers_at_once_get_their_own_versions(registry):
    with ThreadPoolExecutor(4) as pool:
        versions = list(pool.map(lambda n: registry.publish(starter().amended(seed=n)), range(8)))
    assert [registry.load(version).manifest.seed for version in versions] == list(range(8))


def test_the_commands_list_show_promote_and_roll_back(registry):
    assert "* v2" in command(registry, "list")
    assert json.loads(command(registry, "show"))["step"] == "1d"
    command(registry, "promote", "v1")
    assert "* v1" in command(registry, "list")
    assert command(registry, "rollback") == "v2+v1 is live.\n"
    (registry.path / "bundles/v1/constant.onnx").unlink()
    shutil.rmtree(registry.path / "bundles/v2")
    assert command(registry, "list").count("broken") == 2


def test_the_command_will_not_promote_a_bundle_that_does_not_run(registry):
    junk = Bundle(starter().manifest, dict.fromkeys(starter().graphs, b"not a graph"))
    with pytest.raises(UserError, match="does not load"):
        command(registry, "promote", registry.publish(junk))
    assert registry.live_version() == "v2"
