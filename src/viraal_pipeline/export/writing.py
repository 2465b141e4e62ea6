"""Writes an exported folder, whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.files import atomic_path, private_scratch
from viraal_pipeline.export.encoder_graph import FAMILY, Reading, draw_encoder
from viraal_pipeline.export.loading import load_model
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.network import Exportable
from viraal_pipeline.models.onnx_graph import Graph
from viraal_pipeline.models.transformer import piece_layers
from viraal_pipeline.models.versions import HEADER, write_header
from viraal_pipeline.runtime.exported.model import (
    ARRAYS,
    FORMAT_VERSION,
    GRAPH,
    TOKENIZER,
    Exported,
)


class Export:
    """One model on its way out."""

    def __init__(self, source: Path) -> None:
        if not isinstance(model := load_model(source), Model):
            raise InputError(f"{source}: is exported already; name the model that it came from")
        if not (isinstance(model.network, Exportable) and isinstance(model.reader, Encoder)):
            raise InputError(
                f"{source}: a model of the recipe {model.recipe.name} cannot be exported; "
                "train with the default recipe"
            )
        self.source, self.model = source, model
        self._network, self.encoder = model.network, model.reader
        body = self.encoder.transformer.model
        if body.config.model_type not in FAMILY:
            raise InputError(
                f"{source}: an encoder of the kind {body.config.model_type} cannot be exported; "
                f"train with one of these kinds: {', '.join(FAMILY)}"
            )
        self.reading = Reading(body, piece_layers(body.config.num_hidden_layers))

    @contextmanager
    def draft(self, out: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
        """The last `candidate` is kept. Add to the dictionary what the header should say of it."""
        with _filled(out) if out.is_dir() else atomic_path(out) as draft:
            draft.mkdir()
            (draft / TOKENIZER).write_bytes(self.encoder.transformer.tokenizer_json().encode())
            arrays: dict[str, Any] = asdict(self._network.decoder())
            if ridge := self.model.network.ridge:
                arrays |= ridge.arrays()
            np.savez(draft / ARRAYS, **arrays)
            self.model.save_learnt(draft)
            yield draft, (about := {"format_version": FORMAT_VERSION})
            write_header(draft, self.model.header() | {"export": about})
            _add_code(draft)

    def candidate(self, draft: Path, reading: Reading, int8: bool) -> Exported:
        graph = Graph()
        words, sentences = draw_encoder(graph, reading, int8)
        mask = graph.input("word_mask", np.int32, "B", "T")
        logits, scores = self._network.draw(graph, words, sentences, mask)
        outputs = {"intent_logits": logits, "slot_scores": scores, "sentences": sentences}
        (draft / GRAPH).write_bytes(graph.serialised(**outputs, words=words))
        return Exported(self.model.header(), draft)


@contextmanager
def _filled(out: Path) -> Iterator[Path]:
    """An empty folder stays the one that it is, since it may be a mount or the shell's own."""
    with private_scratch(out) as scratch:
        with atomic_path(scratch / "export") as draft:
            yield draft
        for path in sorted((scratch / "export").iterdir(), key=lambda path: path.name == HEADER):
            path.replace(out / path.name)


def _add_code(draft: Path) -> None:
    """After the header, whose checksums leave people free to edit these."""
    with as_file(files("viraal_pipeline")) as package:
        for path in (runtime := package / "runtime").rglob("*.py"):
            target = draft / "viraal_runtime" / path.relative_to(runtime)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        for path in (package / "export/folder").iterdir():
            shutil.copyfile(path, draft / path.name.replace("main.py.txt", "__main__.py"))
