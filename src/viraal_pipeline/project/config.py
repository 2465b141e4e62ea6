"""The project's parameters as one typed whole, and the loader that shows them to the catalog."""

import glob
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import yaml
from fsspec.implementations.local import LocalFileSystem
from kedro.config import MissingConfigException, OmegaConfigLoader
from omegaconf import OmegaConf

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.parameters import Parameters, did_you_mean
from viraal_pipeline.corpus.splits import CorpusSettings
from viraal_pipeline.experiments.design import Experiment
from viraal_pipeline.labelling.round.settings import Discover, Labelling
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.models.languages import AUTO, ENGLISH
from viraal_pipeline.project.as_typed import files_as_typed, select
from viraal_pipeline.project.workspace import find_template

_FIRST_DEFAULT = f"encoder: {ENGLISH} # a name on Hugging Face, or a folder"


class ProjectParameters(Parameters):
    corpus: CorpusSettings = CorpusSettings()
    experiment: Experiment = Experiment()
    labelling: Labelling = Labelling()
    discover: Discover = Discover()
    model: ModelSettings = ModelSettings()
    compute: Compute = Compute()


class _ConfFolder(LocalFileSystem):
    """Kedro puts the folder into its patterns, where `a[1]` finds nothing and `a*` too much."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder

    def glob(self, path: str, *arguments: Any, **options: Any) -> list[str]:
        pattern = path.replace(self._folder, glob.escape(self._folder), 1)
        return glob.glob(pattern, recursive=True, include_hidden=True)  # noqa: PTH207


class ConfigLoader(OmegaConfigLoader):
    """Adds `${parameters:a.b}`, so a file named in a parameter is still read by the catalog.

    It also adds the groups and datasets that came after a workspace was made.
    """

    @staticmethod
    def _initialise_filesystem_and_protocol(conf_source: str) -> tuple[Any, str]:
        files, protocol = OmegaConfigLoader._initialise_filesystem_and_protocol(conf_source)
        return _ConfFolder(Path(conf_source).as_posix()) if protocol == "file" else files, protocol

    def __getitem__(self, key: str) -> dict[str, Any]:
        conf = Path(self.conf_source)
        if self.env and conf.is_dir() and not (conf / self.env).is_dir():
            known = [folder.name for folder in conf.iterdir() if folder.is_dir()]
            raise InputError(
                f"{conf / self.env}: no such environment; {did_you_mean(self.env, known)}"
            )
        if key == "catalog":
            parameters = self["parameters"]
            OmegaConf.register_new_resolver(
                "parameters", lambda path: select(parameters, path), replace=True
            )
        if key == "credentials":  # only Label Studio needs any, and says so when it does
            with suppress(MissingConfigException):
                return {"label_studio": {}} | super().__getitem__(key)
            return {"label_studio": {}}
        values = super().__getitem__(key)
        if key == "catalog":
            values = _later_entries(values) | values
            for addition in ("answers", "batch", "round"):  # the same file, as a round's output
                values[f"label_store_with_{addition}"] = values["label_store"] | {"metadata": None}
        if key == "parameters":
            env = self.env or self.default_run_env
            values = files_as_typed(values, [conf / env, conf / self.base_env])
            is_given = select(self.runtime_params, "model.encoder")
            if not is_given and _has_first_default_encoder(conf, env, values):
                values["model"]["encoder"] = AUTO
            return {group: {} for group in ProjectParameters.model_fields} | values
        return values


def _later_entries(catalog: dict[str, Any]) -> dict[str, Any]:
    """Those of a new workspace that this one lacks, which Kedro would keep in memory only."""
    entries = yaml.safe_load((find_template() / "conf/base/catalog.yml").read_bytes())
    later = {name: entry for name, entry in entries.items() if name not in catalog}
    later = {name: entry for name, entry in later.items() if not name.startswith("_")}
    return cast(dict[str, Any], OmegaConf.to_container(OmegaConf.create(later), resolve=True))


def _has_first_default_encoder(conf: Path, env: str, values: Any) -> bool:
    """The first release wrote its default into each workspace. Left so, it is no choice."""
    base = conf / "base/parameters.yml"
    if select(values, "model.encoder") != ENGLISH or not base.is_file():
        return False
    others = [path for path in (conf / env).glob("**/*.y*ml") if path != base]
    is_chosen = any(ENGLISH.encode() in path.read_bytes() for path in others)
    return _FIRST_DEFAULT.encode() in base.read_bytes() and not is_chosen
