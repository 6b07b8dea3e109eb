"""`slopewatch models`: look at the registry, and choose the bundle that serves."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from model_registry.store import Registry

app = typer.Typer(
    help="List, show, try, promote and roll back model bundles.", no_args_is_help=True
)

RegistryFolder = Annotated[
    Path,
    typer.Option("--registry", help="The registry's folder.", exists=True, file_okay=False),
]


@app.command("list")
def list_bundles(folder: RegistryFolder) -> None:
    """List the bundles, oldest first. A star marks each live one, and a plus the shadow."""
    from model_registry.bundle import Bundle, starter
    from model_registry.manifest import BundleError
    from model_registry.store import Registry
    from model_registry.trial import contest_with, standing_of

    def summary(bundle: Bundle) -> str:
        manifest, data = bundle.manifest, bundle.manifest.data
        text = f"step {manifest.step or 'any':<5} {data.source} to {data.last[:10]}"
        if manifest.site_models:
            text += f"  own models at {len(manifest.site_models)} site(s)"
        ratio = manifest.scores.get("pinball_ratio")
        return text if ratio is None else f"{text}  pinball loss {ratio:.3f} of its rival's"

    registry = Registry(folder)
    live = registry.live_versions() or [starter().version]
    lines = {starter().version: summary(starter())}
    for version in registry.versions():
        try:
            lines[version] = summary(registry.load(version))
        except BundleError as error:
            lines[version] = f"broken: {error}"
    for version in live:
        lines.setdefault(version, "broken: its folder is missing")
    shadow = registry.shadow_version()
    for version, line in lines.items():
        mark = "*" if version in live else "+" if version == shadow else " "
        typer.echo(f"{mark} {version:<10} {line}")
    if shadow and not any(
        lines.get(each, "broken").startswith("broken") for each in (*live, shadow)
    ):
        serving = [*map(registry.load, registry.live_versions())]
        contest = contest_with(registry.load(shadow), serving)
        standing = standing_of(registry.tallies(), contest) or "it has too few scores as yet"
        typer.echo(f"{shadow} is on trial: {standing}.")


@app.command()
def show(
    folder: RegistryFolder,
    version: Annotated[str | None, typer.Argument(help="The latest live one if left out.")] = None,
    card: Annotated[bool, typer.Option("--card", help="Print its model card instead.")] = False,
) -> None:
    """Verify a bundle's checksums and print its manifest."""
    from model_registry.bundle import starter
    from model_registry.manifest import BundleError, encode_manifest
    from model_registry.store import Registry

    registry = Registry(folder)
    version = version or registry.live_version() or starter().version
    bundle = starter() if version == starter().version else registry.load(version)
    if card and not bundle.card:
        raise BundleError(f"{version} has no model card")
    typer.echo(bundle.card if card else encode_manifest(bundle.manifest).decode(), nl=False)


@app.command()
def promote(
    folder: RegistryFolder, version: Annotated[str, typer.Argument(help="Such as v2.")]
) -> None:
    """Make a bundle live, once it is shown to run. A running daemon takes it up by itself."""
    _shown_to_run(folder, version).promote(version)
    typer.echo(f"{version} is live.")


@app.command()
def shadow(
    folder: RegistryFolder, version: Annotated[str, typer.Argument(help="Such as v2.")]
) -> None:
    """Put a bundle on trial beside the live one. A daemon promotes it if it scores better."""
    _shown_to_run(folder, version).begin_trial(version)
    typer.echo(f"{version} is in shadow.")


@app.command()
def dismiss(folder: RegistryFolder) -> None:
    """End the shadow's trial without promoting it."""
    from model_registry.manifest import BundleError
    from model_registry.store import Registry

    registry = Registry(folder)
    version = registry.shadow_version()
    if not (version and registry.end_trial(version, promote=False)):
        raise BundleError(f"nothing to dismiss: no bundle of {folder} is in shadow")
    typer.echo(f"{version} is no longer in shadow.")


@app.command()
def rollback(folder: RegistryFolder) -> None:
    """Undo the last promotion. After the first, that leaves the starter bundle."""
    from model_registry.store import Registry

    typer.echo(f"{Registry(folder).rollback() or 'The starter bundle'} is live.")


def _shown_to_run(folder: Path, version: str) -> "Registry":
    from model_registry.runtime import Predictor
    from model_registry.store import Registry

    registry = Registry(folder)
    Predictor(registry.load(version), "cpu")
    return registry
