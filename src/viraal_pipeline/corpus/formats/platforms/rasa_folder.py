"""A Rasa project, or any folder of its training data."""

from pathlib import Path

from viraal_pipeline.corpus.formats.platforms import rasa_json, rasa_markdown, rasa_yaml
from viraal_pipeline.corpus.formats.platforms.bundle import Bundle

_ENDINGS = (".yml", ".yaml", ".md", ".json")
_SETTINGS = ("config.yml", "domain.yml")


def is_project(folder: Path) -> bool:
    return (folder / "data").is_dir() and any((folder / name).is_file() for name in _SETTINGS)


def files(bundle: Bundle) -> list[Path]:
    """Those that may hold examples. Of a project, only `data`: its tests are no training data."""
    data = {path.with_name("data") for path in bundle.paths if path.name in _SETTINGS}
    paths = [path for path in bundle.paths if not data.isdisjoint(path.parents)] or bundle.paths
    return [path for path in paths if path.suffix.lower() in _ENDINGS]


def holds_examples(path: Path, text: str) -> bool:
    if path.suffix.lower() == ".json":
        return f'"{rasa_json.KEY}"' in text
    if path.suffix.lower() == ".md":
        return rasa_markdown.recognises(text)
    return rasa_yaml.recognises(text)
