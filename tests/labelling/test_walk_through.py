import os
import re
import shlex
import subprocess
from pathlib import Path

from click.testing import CliRunner
from kedro.framework.cli.project import run
from kedro.framework.startup import bootstrap_project

from tests.labelling.conftest import Team
from tests.support import BIN, Workspace
from tests.warm import warmly
from viraal_pipeline import read_corpus

PAGE = Path(__file__).parents[2] / "docs/sheets.md"


def follow(code):
    """Kedro's own command line runs in this process, which spares loading the libraries anew."""
    if not code.startswith("kedro run "):
        viraal = f'viraal() {{ {shlex.join(warmly(BIN / "viraal"))} "$@"; }}'
        env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.check_output(["bash", "-euc", f"{viraal}\n{code}"], env=env, text=True)
    bootstrap_project(Path.cwd())
    result = CliRunner().invoke(run, shlex.split(code)[2:], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_its_commands_lead_from_a_text_file_to_a_model(tmp_path, monkeypatch, tiny_encoder, demo):
    """The test stands in for the person at the sheet, and shrinks the encoder."""
    blocks = re.findall(r"```(sh|yaml)\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    root, team, printed = tmp_path / "helpdesk", None, ""

    for language, code in blocks:
        if language == "yaml":
            (root / "conf/base/label_scheme.yml").write_text(code)
            continue
        monkeypatch.chdir(root if root.exists() else tmp_path)
        printed += follow(code)
        if not team:
            team = Team(Workspace(root, tiny_encoder), demo)
            with (root / "conf/local/parameters.yml").open("a") as local:
                local.write("labelling: {candidates: 200}\n")
        for sheet in team.to_label.glob("*.xlsx"):
            team.fill(sheet)

    assert "On 40 held-out rows" in printed
    assert '"intent": "transfer_money"' in printed and '"value": "20"' in printed
    assert len(read_corpus(root / "data/labels.csv")) == 200
    first, second = re.findall(r"Advice: (.*)", printed)
    assert first.startswith("Go on") and "from 80 to 160 labels" in second
    report = team.workspace.newest("08_reporting/round_report.html").read_text("utf-8")
    assert "<h1>Labelling round 2</h1>" in report and second.split(". ")[0] in report
