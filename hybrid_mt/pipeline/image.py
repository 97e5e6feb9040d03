"""Building the Docker image from this installation, which need not be a checkout."""

import shutil
import tempfile
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

import tomlkit

from hybrid_mt.runtime.containers import connect
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.progress import note

_CONTEXT_IN_BUILD = "/context"  # where the Dockerfile copies its own folder


def build_image(tag: str, arguments: dict[str, str], network: str | None = None) -> None:
    """An argument whose name ends in _ARCHIVE may be a URL or a local file."""
    client = connect()
    with tempfile.TemporaryDirectory() as folder:
        context = Path(folder)
        write_context(context)
        passed = dict(arguments)
        for name, value in arguments.items():
            if name.endswith("_ARCHIVE") and "://" not in value:
                shutil.copyfile(value, context / "docker" / name)
                passed[name] = f"file://{_CONTEXT_IN_BUILD}/{name}"
        for event in client.api.build(
            path=folder,
            dockerfile="docker/Dockerfile",
            tag=tag,
            platform="linux/amd64",
            buildargs=passed,
            network_mode=network,
            forcerm=True,
            decode=True,
        ):
            if "error" in event:
                raise HybridMTError(f"The image could not be built: {event['error'].strip()}")
            if line := event.get("stream", "").rstrip():
                note(line)


def write_context(context: Path) -> None:
    """The package as a project that pip can install, and `docker/`."""
    configs = Path(str(files("hybrid_mt.moses_configs")))
    without_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(__file__).parents[1], context / "hybrid_mt", ignore=without_caches)
    # In a checkout and in a wheel alike, docker/ lies beside moses_configs/.
    for folder in (configs, configs.with_name("docker")):
        inside = context / "hybrid_mt" / folder.name
        shutil.copytree(folder, inside, ignore=without_caches, dirs_exist_ok=True)
    shutil.copytree(configs.with_name("docker"), context / "docker")
    installed = distribution("hybrid-mt")
    project = {
        "name": installed.name,
        "version": installed.version,
        "dependencies": [line for line in installed.requires or [] if "extra ==" not in line],
        "scripts": {script.name: script.value for script in installed.entry_points},
    }
    setuptools = {"packages": {"find": {"include": ["hybrid_mt*"]}}, "package-data": {"*": ["*"]}}
    text = tomlkit.dumps({"project": project, "tool": {"setuptools": setuptools}})
    (context / "pyproject.toml").write_text(text, encoding="utf-8")
