import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_on_a_finished_experiment(path, finished, tmp_path):
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    script = tmp_path / "notebook.ipy"
    script.write_text("\n".join(["".join(cell["source"]) for cell in cells] + ["print('the end')"]))

    status, output = finished[0].call("ipython", f"--ipython-dir={tmp_path}", script)

    assert status == 0 and "the end" in output, output
    assert not any(cell["outputs"] for cell in cells)  # they could hold users' text
