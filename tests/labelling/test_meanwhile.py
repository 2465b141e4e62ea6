"""What others may do while a round is under way, and what the round then does."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

import pytest
import yaml
from filelock import FileLock
from kedro.framework.session import KedroSession
from kedro.framework.startup import bootstrap_project

from tests.labelling.desks import SECRET, answer, desk_in, holding_secret, work_at
from tests.labelling.plain_round import desk_of
from tests.support import labelled
from viraal_pipeline import load_model
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.labelling.erasure.forget import Experiments, forget
from viraal_pipeline.labelling.exchange.folders import HandedIn, Pool
from viraal_pipeline.labelling.round import handout
from viraal_pipeline.labelling.round.answers import submit
from viraal_pipeline.labelling.round.desk import Busy
from viraal_pipeline.labelling.round.encoded import encode_round
from viraal_pipeline.labelling.round.plan import plan_round
from viraal_pipeline.labelling.round.progress import progress
from viraal_pipeline.labelling.round.sample import sample_pool
from viraal_pipeline.labelling.round.trained import train
from viraal_pipeline.labelling.round.training import begin_training
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Answer, Batch, Question
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.pipeline_registry import register_pipelines
from viraal_pipeline.training.loop import Trainer


@pytest.fixture
def team(make_team, demo):
    """Its next round trains, asks for all of the pool, and has a conflict to review."""
    team = make_team([*demo[:9], labelled(f"again, {SECRET}", "other")])
    write_corpus([*demo[20:30], labelled(SECRET, "other")], team.labels / "anna.jsonl")
    write_corpus([labelled(SECRET, "greet")], team.labels / "ben.jsonl")
    return team


@pytest.fixture
def during(monkeypatch):
    def arrange(owner, name, deed):
        """`deed` is done once, just before that step."""
        step = getattr(owner, name)

        def late(*arguments, **options):
            monkeypatch.setattr(owner, name, step)
            deed()
            return step(*arguments, **options)

        monkeypatch.setattr(owner, name, late)

    return arrange


def hand_in(desk, *rows):
    answers = [Answer(row, "carla", "page", "") for row in rows]
    return submit(desk, Scheme(), HandedIn(desk.to_label, answers))


def n_learnt(team):
    return load_model(team.workspace.root / "data/06_models/model").about["n_labelled"]


def test_answers_are_stored_during_a_training_and_learnt_by_the_next(team, demo, during):
    def answer_two():
        with FileLock(team.store.path.with_suffix(".lock"), blocking=False):
            pass
        with work_at(desk_of(team.workspace.root)) as desk:
            assert hand_in(desk, *demo[:2]).n_new == 2

    during(Trainer, "run", answer_two)
    team.round(held_out_share=0)

    asked = {row["text"] for row in team.rows(team.to_label / "batch_001.xlsx")}
    assert asked == team.gold.keys() - {row.text for row in demo[:2]}
    assert (n_learnt(team), len(team.ledger.labels)) == (11, 13)
    team.round()
    assert n_learnt(team) == 13 and "Nothing new" in team.round()


def test_a_second_run_stores_its_answers_and_leaves_the_training_to_the_first(team, demo, during):
    others = []

    def run_another():
        write_corpus(demo[30:33], team.labels / "late.jsonl")
        others.append(team.workspace.call("kedro", "run", "--pipeline=label_round"))

    during(Trainer, "run", run_another)
    team.run()

    ((status, output),) = others
    assert status == 1 and "another run is using it" in output and "Traceback" not in output
    assert "Took in 3 new answers" in output and len(team.ledger.labels) == 14
    assert [len(batch.questions) for batch in team.store.batches()] == [10]
    assert len(team.store.rounds()) == 1 and n_learnt(team) == 11


def test_without_the_claim_texts_are_chosen_with_the_last_network(team, demo):
    team.round(query_size=0)
    parameters, root = team.parameters(query_size=4, held_out_share=0), team.workspace.root
    with work_at(desk_of(root)) as trainer, work_at(desk_of(root)) as desk:
        trainer.claim()
        with pytest.raises(Busy):
            desk.claim()
        hand_in(desk, demo[0])
        plan = plan_round(desk, Scheme(), parameters.labelling, parameters.model)
        sample = sample_pool(plan, Pool(team.pool, parameters.labelling.pool))
        encoded = encode_round(plan, sample, desk, parameters.compute, root / "cache")
        chosen = handout.choose_texts(plan, sample, begin_training(encoded, desk))
        questions = train(encoded, desk).with_guesses(chosen)

        batch = handout.ask(plan, questions, desk)

        assert not plan.trains and handout.ask(plan, questions, trainer) is None
    assert len(batch.questions) == 4 and all(each.utterance.intent for each in batch.questions)
    assert team.store.batches() == [batch] and len(team.store.rounds()) == 1


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (Encoder, "encode"),
        (Trainer, "run"),
        (Model, "save"),
        (handout, "ask"),
        (handout, "batch_sheets"),
    ],
)
def test_a_round_brings_back_no_text_that_is_forgotten_meanwhile(team, during, owner, step):
    data = team.workspace.root / "data"

    def erase():
        with work_at(desk_of(team.workspace.root)) as desk:
            experiments = Experiments(data / "04_feature/cache", [], data / "a", data / "b")
            forget([SECRET, f"again, {SECRET}"], desk, experiments)

    during(owner, step, erase)
    with pytest.raises(InputError, match="forgotten during this round"):
        team.round()

    assert {path.parts[len(data.parts)] for path in holding_secret(data)} == {"01_raw"}
    assert not list((data / "04_feature").rglob("*.safetensors")) and not team.store.rounds()
    assert (data / "06_models/model").exists() == (owner not in (Encoder, Trainer))
    team.round()
    assert n_learnt(team) == 10 and len(team.rows(team.to_label / "batch_001.xlsx")) == 9


def test_threads_that_submit_at_once_lose_nothing_and_count_each_answer_once(tmp_path, demo):
    def submit_all(_):
        with work_at(desk_in(tmp_path)) as desk:
            return sum(hand_in(desk, row).n_new for row in demo[:5])

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(submit_all, range(4))) == 5
    assert len(desk_in(tmp_path).store.answers()) == 5


def test_a_reader_sees_the_store_as_it_was_at_one_moment(store, during):
    def write():
        store.add_batch(Batch(1, "csv", 0, (Question(labelled("hello"), held_out=True),)))
        store.add_answers([answer("hello")])

    def let_it_write():
        writer.start()
        writer.join(0.3)

    writer = threading.Thread(target=write)
    during(LabelStore, "answers", let_it_write)

    before = Ledger(store, Scheme())

    writer.join()
    assert (before.batches, before.labels) == ([], {})  # or a held-out text would train
    assert len(Ledger(store, Scheme()).held_out) == 1


def test_the_graph_shows_who_writes_the_store_and_commits_last():
    graph = register_pipelines()["label_round"]
    writers = [
        node.name
        for node in graph.nodes
        if any(name.startswith("label_store") for name in node.outputs)
    ]

    assert writers == ["take_in_labels", "hand_out_batch", "commit_round"]
    assert graph.to_nodes("commit_round").all_outputs() == graph.all_outputs()
    assert "round_features" in graph.only_nodes("encode_texts").outputs()


def test_only_the_last_node_commits_and_to_the_store_that_the_catalog_names(team):
    root = team.workspace.root
    entry = yaml.safe_load((root / "conf/base/catalog.yml").read_text())["label_store"]
    moved = {"label_store": entry | {"path": "elsewhere/labels.sqlite"}}
    (root / "conf/local/catalog.yml").write_text(yaml.safe_dump(moved))
    store = LabelStore(root / "elsewhere/labels.sqlite")
    bootstrap_project(root)

    with chdir(root), KedroSession.create(root, runtime_params={"model": team.model}) as session:
        session.run(pipeline_names=["label_round"], to_nodes=["report_round"])
        shown = session.load_context().catalog["label_store_with_round"].path

    assert (len(store.batches()), store.rounds(), shown) == (1, [], store.path)
    assert not team.workspace.runs()
    team.run()
    assert [run.info.run_name for run in team.workspace.runs()] == ["round 1"]
    assert len(store.rounds()) == 1 and not team.store.path.exists()


def test_a_training_without_the_claim_is_kept_unless_another_came_first(team):
    parameters, root = team.parameters(query_size=0), team.workspace.root
    team.round(query_size=0, train=False)

    def trained_at(desk):
        plan = plan_round(desk, Scheme(), parameters.labelling, parameters.model, claims_later=True)
        sample = sample_pool(plan, Pool(team.pool, parameters.labelling.pool))
        return train(encode_round(plan, sample, desk, parameters.compute, root / "cache"), desk)

    with work_at(desk_of(root)) as desk:
        assert progress(desk, team.ledger)["round"] is None
        first = trained_at(desk)
        with desk_of(root).claimed(), pytest.raises(Busy):
            first.keep(desk)
        assert first.keep(desk) is None and not desk.model.exists()
        with pytest.raises(Busy):
            first.keep(desk, save=True)
        assert progress(desk, team.ledger)["n_rows"] == 11

        assert load_model(trained_at(desk).keep(desk, save=True)).about["round"] == 2
    assert "Nothing new" in team.round(query_size=0)
