import os
import re
import subprocess
from pathlib import Path

from tests.labelling.conftest import Team
from tests.support import BIN, Workspace
from viraal_pipeline import read_corpus

PAGE = Path(__file__).parents[2] / "docs/tutorial.md"


def test_its_commands_lead_from_a_text_file_to_a_model(tmp_path, tiny_encoder, demo):
    """The test stands in for the person at the sheet, and shrinks the encoder."""
    blocks = re.findall(r"```(sh|yaml)\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    root, team, printed = tmp_path / "helpdesk", None, ""

    for language, code in blocks:
        if language == "yaml":
            (root / "conf/base/label_scheme.yml").write_text(code)
            continue
        command = ["bash", "-euc", code]
        folder = root if root.exists() else tmp_path
        printed += subprocess.check_output(command, cwd=folder, env=environment, text=True)
        team = team or Team(Workspace(root, tiny_encoder), demo)
        for sheet in team.to_label.glob("*.xlsx"):
            team.fill(sheet)

    assert "On 40 held-out rows" in printed
    assert '"intent": "transfer_money"' in printed and '"value": "20"' in printed
    assert len(read_corpus(root / "data/labels.csv")) == 200
