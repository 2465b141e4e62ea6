import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mlflow
import pytest
import requests
from click.testing import CliRunner

from tests.proxy import recording_proxy
from tests.support import Workspace, answers, free_port, wait_until
from viraal_pipeline import load_model
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus

JSON = {"Content-Type": "application/json"}


def play_round(workspace, rows, name):
    """Returns the URI that it printed."""
    write_corpus(rows, workspace.root / f"data/01_raw/labels/{name}.jsonl")
    printed = workspace.run("label_round", labelling={"query_size": 0, "review_size": 0})
    return printed.split("MLflow:")[1].split()[0]


@pytest.fixture(scope="module")
def moved(make_workspace, tmp_path_factory, tiny_encoder, demo):
    """A workspace that registered a model, moved, and trained another. Also its old path."""
    before = make_workspace()
    uri = play_round(before, demo[:60], "first")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", before.mlflow.tracking_uri)
        mlflow.register_model(uri, "helpdesk")
    root = shutil.move(before.root, tmp_path_factory.mktemp("moved") / "new place")
    after = Workspace(Path(root), tiny_encoder)
    play_round(after, demo[60:80], "second")
    return after, before.root


@pytest.fixture(scope="module")
def first_model(moved):
    return min((moved[0].root / "data/06_models/model").glob("*/model"))


@pytest.fixture(scope="module")
def expected(first_model):
    def predict(texts):
        # The server's arithmetic may run on another number of threads.
        return [
            each | {key: pytest.approx(each[key], abs=1e-4) for key in ("confidence", "in_scope")}
            for each in model.predict(texts)
        ]

    model = load_model(first_model)
    return predict


@pytest.fixture(scope="module")
def post(moved):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = ["viraal", "serve", "models:/helpdesk/1", "--port", port]
    with recording_proxy() as (shell, asked), moved[0].serving(*command, env=shell) as server:
        wait_until(lambda: answers(f"{url}/ping") or server.poll() is not None)
        yield lambda body: requests.post(f"{url}/invocations", body, headers=JSON, timeout=60)
    assert asked == []


def ask(post, texts):
    response = post(json.dumps({"inputs": texts}))
    assert response.status_code == 200, response.text
    return response.json()["predictions"]


def test_a_batch_is_answered_as_the_library_does(post, expected, demo):
    texts = [*(row.text for row in demo[100:140]), "明天上海天气", "007", "NA", "pay \ud83d"]

    served = ask(post, texts)

    assert served == expected(texts)
    assert any(answer["slots"] for answer in served)
    assert ask(post, []) == []


def test_a_request_may_set_a_threshold_and_ask_for_a_ranking(post, expected, demo):
    texts = [row.text for row in demo[100:120]]
    plain = expected(texts)
    scopes = sorted(answer["in_scope"].expected for answer in plain)
    params = {"threshold": (scopes[9] + scopes[10]) / 2, "top_k": 2}

    served = post(json.dumps({"inputs": texts, "params": params})).json()["predictions"]

    assert sum(answer["intent"] == "out_of_scope" for answer in served) == 10
    assert [answer["ranking"][0]["intent"] for answer in served] == [a["intent"] for a in plain]
    assert {len(answer["ranking"]) for answer in served} == {2}


@pytest.mark.parametrize("text", ["", "pay " * 250_000], ids=["empty", "oversized"])
def test_an_unreadable_text_gets_no_intent_and_spoils_no_other(post, expected, text):
    served = ask(post, [text, "pay my bill"])

    assert served == expected([text, "pay my bill"])
    assert [answer["intent"] is None for answer in served] == [True, False]


@pytest.mark.parametrize(
    "body",
    [
        '{"inputs": ["pay',
        "",
        '{"inputs": [7]}',
        '{"inputs": [null]}',
        '{"text": "pay"}',
        '{"inputs": ["pay"], "params": {"threshold": 50}}',
        '{"inputs": ["pay"], "params": {"top_k": "all"}}',
        '{"instances": ["pay"]}',
        '{"dataframe_split": {"columns": ["text"], "data": [["pay"]]}}',
    ],
)
def test_a_malformed_request_is_refused_and_the_server_goes_on(post, body):
    response = post(body)

    assert response.status_code == 400 and response.json()["message"]
    assert ask(post, ["pay my bill"])[0]["intent"]


def test_eight_clients_at_once_each_get_their_own_answers(post, expected, demo):
    batches = [[row.text for row in demo[first : first + 5]] for first in range(0, 200, 5)]

    with ThreadPoolExecutor(8) as clients:
        served = list(clients.map(lambda texts: ask(post, texts), batches))

    assert served == [expected(texts) for texts in batches]


def test_a_logged_model_has_a_signature_no_pickle_and_no_second_encoder(moved, first_model):
    client = moved[0].mlflow
    uri = client.get_model_version_download_uri("helpdesk", "1")
    folder = Path(mlflow.artifacts.download_artifacts(uri))
    signature = mlflow.models.Model.load(folder).signature

    assert {param.name for param in signature.params} == {"threshold", "top_k"}
    assert signature.inputs.input_types() == [mlflow.types.DataType.string]
    (answer,) = signature.outputs.input_types()
    fields = {field.name for field in answer.properties}
    assert fields == set(load_model(first_model).predict(["pay"], top_k=1)[0])
    assert not list(folder.rglob("*.pkl"))
    assert "viraal-pipeline @ file:" in (folder / "requirements.txt").read_text()
    weights = list(first_model.rglob("*.safetensors"))
    assert weights
    assert all(path.samefile(folder / "model" / path.relative_to(first_model)) for path in weights)


def test_a_moved_workspace_keeps_all_of_mlflow_in_its_new_place(moved):
    workspace, old_root = moved
    runs = workspace.runs()
    models = workspace.mlflow.search_logged_models([runs[0].info.experiment_id])
    places = [run.info.artifact_uri for run in runs] + [each.artifact_location for each in models]

    assert not old_root.exists()
    assert len(places) == 4
    assert all(place.startswith(workspace.root.as_uri()) for place in places)


def test_a_damaged_model_is_refused_before_the_server_starts(moved, tmp_path):
    logged = next(moved[0].root.glob("mlruns/**/MLmodel")).parent
    weights = shutil.copytree(logged, tmp_path / "copy") / "model/weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-99] + bytes(99))

    result = CliRunner().invoke(main, ["serve", str(tmp_path / "copy"), "--port", free_port()])

    assert result.exit_code == 1 and "damaged (weights.safetensors is not" in result.stderr
