import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support import Workspace, as_params
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.project.config import ConfigLoader
from viraal_pipeline.project.workspace import create_workspace
from viraal_pipeline.tracking.serving import _requirement

CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd=None):
    environment = os.environ | {"PYTHONPATH": "", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return subprocess.check_output(list(map(str, command)), cwd=cwd, env=environment, text=True)


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*.*")
        if path.is_file()
    }


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_the_package_and_the_licence_and_nothing_local(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    source = CHECKOUT / "src"
    files = (path for path in source.rglob("*.*") if "__pycache__" not in path.parts)

    assert {path.relative_to(source).as_posix() for path in files} <= names
    assert [name for name in names if name.endswith(".dist-info/licenses/LICENSE")]
    assert not [name for name in names if "conf/local" in name or "credentials" in name]


def test_the_installed_wheel_makes_a_workspace_that_runs(wheel, tmp_path, tiny_encoder, workspace):
    home, root = tmp_path / "venv", tmp_path / "helpdesk"
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel)
    # Lends the dependencies. Python reads no .pth file there, so the checkout stays out of reach.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(CHECKOUT / "src") not in run(python, "-c", "import sys; print(sys.path)")

    run(home / "bin/viraal", "init", root)

    create_workspace(tmp_path / "from the checkout")
    assert contents(root) == contents(tmp_path / "from the checkout")
    assert contents(root / "notebooks") == {
        Path(path.name): path.read_bytes() for path in CHECKOUT.glob("notebooks/*.ipynb")
    }

    installed = Workspace(root, tiny_encoder)
    shutil.copy(workspace.root / "mlflow.db", root)  # creating its tables takes seconds
    experiment = {"losses": "vat", "strategies": "entropy", "rounds": 1, "n_seeds": 1}
    params = as_params(experiment=experiment, compute={"workers": 1}, model={"fast.steps": 2})
    printed = run(python, "-m", "kedro", "run", "--params", params, cwd=root)

    assert list(installed.table("08_reporting/results.csv")["n_labelled"]) == [32, 64]
    assert "MLflow:  models:/" in printed
    (requirements,) = root.glob("mlruns/**/requirements.txt")
    assert f"viraal-pipeline @ {wheel.as_uri()}" in requirements.read_text()


def test_an_install_from_git_is_whole_and_its_models_require_that_commit(
    wheel, tmp_path, monkeypatch
):
    repository, packages = tmp_path / "repository", tmp_path / "packages"
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=CHECKOUT)
    shutil.unpack_archive(next(tmp_path.glob("*.tar.gz")), tmp_path / "sources")
    next((tmp_path / "sources").iterdir()).rename(repository)
    git = ["git", "-C", repository, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=All"]):
        run(*git, *step)
    url = f"git+{repository.as_uri()}"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]

    run(sys.executable, "-m", "pip", "install", *offline, "--target", packages, url)

    monkeypatch.syspath_prepend(packages)
    commit = run(*git, "rev-parse", "HEAD").strip()
    assert all((packages / name).is_file() for name in zipfile.ZipFile(wheel).namelist())
    assert _requirement() == f"viraal-pipeline @ {url}@{commit}"


@pytest.mark.parametrize("modules", [[], ["my_strategy.py"]])
def test_kedro_packages_a_workspaces_modules_and_settings_and_no_text(
    tmp_path, monkeypatch, modules
):
    from kedro.framework.startup import bootstrap_project

    from viraal_pipeline import cli

    def offline(command, **options):
        subprocess.check_call(command + ["--no-isolation"] * ("build" in command), **options)

    create_workspace(tmp_path)
    private = ["local/credentials.yml", "local/notes.txt", "atis/credentials.yaml"]
    for name in [*modules, "chats.csv", "data/01_raw/pool/a.py", *(f"conf/{p}" for p in private)]:
        (tmp_path / name).write_text("label_studio: {}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "call", offline)

    cli.package.main([], obj=bootstrap_project(tmp_path), standalone_mode=False)

    (wheel,), (conf,) = tmp_path.glob("dist/*.whl"), tmp_path.glob("dist/*.tar.gz")
    assert [name for name in zipfile.ZipFile(wheel).namelist() if "-info/" not in name] == modules
    with tarfile.open(conf) as archive:
        assert not {f"conf/{name}" for name in private} & set(archive.getnames())
    packed, plain = (
        ConfigLoader(str(source), base_env="base", default_run_env="local")["catalog"]
        for source in (conf, tmp_path / "conf")
    )
    assert packed == plain


def test_init_writes_through_no_link(tmp_path):
    (tmp_path / ".gitignore").symlink_to(tmp_path / "elsewhere")

    with pytest.raises(InputError, match="exists already"):
        create_workspace(tmp_path)

    assert [path.name for path in tmp_path.iterdir()] == [".gitignore"]


def test_git_takes_only_a_workspaces_settings_and_demo(tmp_path):
    create_workspace(tmp_path)
    made = {path.as_posix() for path in contents(tmp_path) if path.suffix != ".ipynb"}
    own = ["conf/mine/parameters.yml", "my_strategy.py"]
    texts = [
        "chats.json",
        "nlu.yml",
        "chats.conll",
        "train.iob",
        "export.CSV",
        "labels.sqlite",
        "a",
    ]
    folders = ["", "exports/", "conf/base/", "notebooks/", "data/mine/", "data/01_raw/demo/"]
    private = [".env", "conf/snips/credentials.yaml", "conf/local/parameters.yml", "mlflow.db"]
    for name in [*own, *private, *(folder + text for folder in folders for text in texts)]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    run("git", "init", "--quiet", cwd=tmp_path)

    taken = run("git", "ls-files", "--others", "--exclude-standard", cwd=tmp_path)

    assert set(taken.splitlines()) == {*made, *own}
