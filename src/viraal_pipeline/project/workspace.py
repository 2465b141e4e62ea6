"""A folder in which the `kedro` commands run from the installed package."""

from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from viraal_pipeline.basics.access import Access, make_folder, protect
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.demo import write_demo
from viraal_pipeline.labelling.round.settings import Labelling

_PYPROJECT = """\
[tool.kedro]
package_name = "viraal_pipeline"
project_name = "VirAAL"
kedro_init_version = "1.7.0"
source_dir = "."

# `kedro package` makes a wheel of your own modules, such as a strategy, and of no data.
[project]
name = "viraal-workspace"
version = "1"

[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[tool.hatch.build]
include = ["/*.py"]
"""
_GITIGNORE = """\
# Users' text can come under any name, so git takes only what is listed here.
# Notebooks are not, since their outputs can quote it.
*
!/.gitignore
!/.telemetry
!/README.md
!/pyproject.toml
!/constraints.txt
!/requirements*.txt
!/*.py

!/conf/
!/conf/**/
!/conf/logging.yml
!/conf/*/catalog*.yml
!/conf/*/globals*.yml
!/conf/*/label_scheme.yml
!/conf/*/parameters*.yml
/conf/local/*
!/conf/local/.gitkeep

!/data/
!/data/01_raw/
!/data/01_raw/demo/
!/data/01_raw/demo/train.jsonl
!/data/01_raw/demo/test.jsonl

*credentials*
"""
_SHIPPED = [
    ".telemetry",
    "conf/logging.yml",
    "notebooks/compare_arms.ipynb",
    "notebooks/map_the_pool.ipynb",
]
_ENVIRONMENTS = ["base", "snips", "atis", "paper_snips", "paper_atis"]
_FOLDERS = ["conf/local", "data/01_raw/pool", "data/01_raw/labels"]


def find_template() -> Traversable:
    """A wheel carries it; an editable install has its checkout."""
    template = resources.files("viraal_pipeline") / "template"
    return template if template.is_dir() else Path(__file__).parents[3]


def create_workspace(folder: Path) -> None:
    """Refuses rather than overwrite a file."""
    template = find_template()
    settings = [
        f"conf/{name}/{file.name}"
        for name in _ENVIRONMENTS
        for file in (template / "conf" / name).iterdir()
        if file.name.endswith(".yml")
    ]
    files = {folder / name: (template / name).read_bytes() for name in (*_SHIPPED, *settings)}
    files[folder / "pyproject.toml"] = _PYPROJECT.encode()
    files[folder / ".gitignore"] = _GITIGNORE.encode()
    files[folder / "conf/local/.gitkeep"] = b""  # Kedro needs the folder, in a clone too
    demo = folder / "data/01_raw/demo"
    for path in [*files, demo]:
        if path.exists() or path.is_symlink():
            raise InputError(f"{path}: exists already, so nothing was written")
    for name in _FOLDERS:
        make_folder(folder / name)
    for path, content in files.items():
        make_folder(path.parent)
        path.write_bytes(content)
        Access.inside(path.parent).apply(path)
    write_demo(demo)
    protect(folder)


def require_workspace(folder: Path) -> Path:
    if not (folder / "conf/base/catalog.yml").exists():
        raise InputError(f"{folder}: is no workspace; run this where you run `kedro`")
    return folder


def open_catalog(folder: Path, env: str | None) -> tuple[Any, Labelling]:
    """The catalog and the labelling settings that `kedro run` would use in this folder."""
    require_workspace(folder)
    from kedro.framework.session import KedroSession
    from kedro.framework.startup import bootstrap_project

    bootstrap_project(folder)
    with KedroSession.create(folder, env=env) as session:
        context = session.load_context()  # type: ignore[attr-defined]
        return context.catalog, Labelling.parse(context.params["labelling"], "labelling")
