"""How fast a model answers SNIPS's test texts, beside DistilBERT: one at a time, and all at once.

From raw text to slots, on one thread. Time does not depend on the weights, so DistilBERT's heads
are left untrained. Then, in a new venv, an export's size and the time to its first answer.
"""

import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks import trials
from benchmarks.common import publish
from benchmarks.exports import exported, shuffled
from benchmarks.joint_distilbert import JointDistilBert
from viraal_pipeline import load_model
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.export.encoder_graph import Drawing
from viraal_pipeline.models.onnx_graph import Graph
from viraal_pipeline.runtime.decoder import slots_of
from viraal_pipeline.runtime.exported.model import Exported, session
from viraal_pipeline.runtime.pieces import batches_by_length
from viraal_pipeline.runtime.words import split_words

N_SINGLE, N_BATCH, N_REPEATS = 100, 350, 3

Predict = Callable[[Sequence[str]], list]


class _UsualInt8(Drawing):
    """ONNX Runtime's own dynamic quantisation, with one scale for a batch: the quickest it has."""

    def linear(self, values: str, *layers: torch.nn.Linear) -> str:
        weight, bias = (
            torch.cat([getattr(x, name) for x in layers]) for name in ("weight", "bias")
        )
        scales = weight.abs().amax(1) / 127
        steps = (weight / scales[:, None]).round().to(torch.int8)
        return self.graph.fused("DynamicQuantizeMatMul", values, steps.T, scales, "", bias)


def in_onnx_runtime(model: JointDistilBert, scratch: Path) -> Predict:
    graph = Graph()
    inputs = graph.input("ids", np.int64, "B", "P"), graph.input("mask", np.int32, "B", "P")
    states = _UsualInt8(graph, model.body, int8=True).states(*inputs)[-1]
    intents = graph.linear(graph("Gather", states, np.int64(0), axis=1), model.intent_head)
    path = scratch / "distilbert.onnx"
    path.write_bytes(graph.serialised(intents=intents, tags=graph.linear(states, model.slot_head)))
    run, labels, tokenizer = session(path, 1).run, model.labels, model.tokenizer.backend_tokenizer

    def predict(texts: Sequence[str]) -> list:
        tokenizer.no_padding()
        pieces, answers = [tokenizer.encode(text) for text in texts], []
        for batch in batches_by_length(lengths := np.array(list(map(len, pieces))), 256):
            mask = np.arange(lengths[batch].max()) < lengths[batch, None]
            ids = np.zeros(mask.shape, np.int64)
            ids[mask] = np.concatenate([pieces[i].ids for i in batch])
            best = (x.argmax(-1) for x in run(None, {"ids": ids, "mask": mask.astype(np.int32)}))
            for i, intent, tags in zip(batch, *best, strict=True):
                words = split_words(texts[i])
                names = [labels.tags[tags[pieces[i].char_to_token(a) or 0]] for a, _ in words]
                answers.append((i, labels.intents[intent], slots_of(words, names)))
        return sorted(answers)

    return predict


def seconds(action: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def speeds(scratch: Path) -> list[dict]:
    texts, peer = (
        [row.text for row in trials.corpus("snips").test],
        JointDistilBert(shuffled("snips")),
    )
    peer.eval()
    models = {
        "distilbert": lambda texts: peer.predict([Utterance("", text) for text in texts]),
        "distilbert, int8": in_onnx_runtime(peer, scratch),
        "torch": load_model(exported("snips", "torch")).predict,
    } | {kind: Exported.load(exported("snips", kind), 1).predict for kind in ("export", "student")}
    rows = []
    for repeat in range(N_REPEATS):
        for name, predict in models.items():
            latency = np.median([seconds(predict, [text]) for text in texts[:N_SINGLE]])
            throughput = N_BATCH / seconds(predict, texts[:N_BATCH])
            row = {"latency_ms": 1000 * latency, "texts_a_second": throughput}
            rows.append({"repeat": repeat, "model": name, **row})
    return rows


def footprints(scratch: Path) -> list[dict]:
    venv.create(scratch / "venv", with_pip=True, symlinks=True)
    python, model = scratch / "venv/bin/python", exported("snips", "torch")
    requirements = exported("snips", "export") / "requirements.txt"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements], check=True)
    commands = {"torch": [Path(sys.executable).with_name("viraal"), "predict", model]}
    commands |= {kind: [python, exported("snips", kind)] for kind in ("export", "student")}
    given = {"input": b"play some jazz\n", "capture_output": True, "check": True}
    return [
        {
            "model": name,
            "megabytes": _megabytes(command[0].parents[1]) + _megabytes(command[-1]),
            "first_answer_s": np.median([seconds(subprocess.run, command, **given) for _ in "123"]),
        }
        for name, command in commands.items()
    ]


def _megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        publish("answer_speed", speeds(Path(folder)))
        publish("footprint", footprints(Path(folder)))
