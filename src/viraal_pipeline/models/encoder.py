"""A frozen pretrained encoder, from Hugging Face by name or from a folder."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.corpus.words import Bounds
from viraal_pipeline.errors import InputError
from viraal_pipeline.hashing import files_digest
from viraal_pipeline.models.encoder_files import ADVICE, files_of, locate, missing_from
from viraal_pipeline.models.features import Features, batches_by_length, starts_of
from viraal_pipeline.models.onednn import use_onednn
from viraal_pipeline.progress import Report, ignore_progress

_MAX_PIECES = 512
_TEXTS_AT_ONCE = 4096
_TEXTS_FOR_READABILITY = 1000


class Encoder:
    """Gives each word the mean of two middle layers, and each text the mean of the last."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.name = name
        self.device = device
        self.folder = locate(name)

    @cached_property
    def fingerprint(self) -> str:
        return files_digest(files_of(self.folder))

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for path in files_of(self.folder):
            shutil.copyfile(path, folder / path.name)

    def encode(self, utterances: Sequence[Utterance], report: Report = ignore_progress) -> Features:
        words = [utterance.words for utterance in utterances]
        starts = starts_of([len(bounds) for bounds in words])
        size = self._model.config.hidden_size
        table = np.zeros((starts[-1], size), np.float16)
        sentences = np.zeros((len(utterances), size), np.float16)
        n_done = 0
        for first in range(0, len(utterances), _TEXTS_AT_ONCE):
            windows = self._tokenize(utterances[first : first + _TEXTS_AT_ONCE])
            owners = np.array(windows["overflow_to_sample_mapping"]) + first
            opens_text = np.diff(owners, prepend=-1) > 0
            lengths = np.array([len(ids) for ids in windows["input_ids"]])
            for positions in batches_by_length(lengths):
                pieces, means = self._run([windows["input_ids"][i] for i in positions])
                for position, vectors, mean in zip(positions, pieces, means, strict=True):
                    owner = owners[position]
                    touches = _overlaps(words[owner], windows["offset_mapping"][position])
                    seen = np.flatnonzero(touches.any(1))
                    weights = touches[seen] / touches[seen].sum(1, keepdims=True, dtype=np.float32)
                    table[starts[owner] + seen] = weights @ vectors[: lengths[position]]
                    if opens_text[position]:
                        sentences[owner] = mean
                n_done += int(opens_text[positions].sum())
                report(n_done / len(utterances))
        return Features(table, np.arange(starts[-1]), starts, sentences)

    def unread_share(self, utterances: Sequence[Utterance]) -> float:
        """The share of words of letters that are unknown to the tokenizer, or nearly spelt out."""
        utterances = utterances[:: len(utterances) // _TEXTS_FOR_READABILITY + 1]
        windows = self._tokenize(utterances)
        unread = []
        for position, owner in enumerate(windows["overflow_to_sample_mapping"]):
            text, words = utterances[owner].text, utterances[owner].words
            unknown = np.array(windows["input_ids"][position]) == self._tokenizer.unk_token_id
            touches = _overlaps(words, windows["offset_mapping"][position])
            for (start, end), pieces in zip(words, touches, strict=True):
                if pieces.any() and text[start].isalpha():
                    spelt_out = pieces.sum() >= max(3, 0.4 * (end - start))
                    unread.append(spelt_out or unknown[pieces].any())
        return float(np.mean(unread)) if unread else 0.0

    def _tokenize(self, utterances: Sequence[Utterance]) -> Any:
        # A text longer than the encoder's window is read in several, so no word goes without.
        positions = getattr(self._model.config, "max_position_embeddings", _MAX_PIECES)
        return self._tokenizer(
            [utterance.text for utterance in utterances],
            max_length=min(_MAX_PIECES, positions - 2),  # RoBERTa reserves two positions
            truncation=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )

    @torch.inference_mode()
    def _run(self, piece_ids: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
        padded = self._tokenizer.pad({"input_ids": piece_ids}, return_tensors="pt").to(self.device)
        layers = self._model(**padded, output_hidden_states=True).hidden_states
        depth = len(layers) - 1
        pieces = (layers[depth // 3] + layers[2 * depth // 3]) / 2  # (B, P, D)
        mask = padded["attention_mask"][..., None]
        return pieces.cpu().numpy(), ((layers[-1] * mask).sum(1) / mask.sum(1)).cpu().numpy()

    @cached_property
    def _tokenizer(self) -> Any:
        return self._load("AutoTokenizer", padding_side="right")

    @cached_property
    def _model(self) -> Any:
        model = self._load("AutoModel", use_safetensors=True, dtype=torch.float32)
        if self.device.type == "cpu":
            use_onednn(model)
        return model.to(self.device).eval()

    def _load(self, loader: str, **options: Any) -> Any:
        import transformers  # takes seconds, and cached features never need it

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            return getattr(transformers, loader).from_pretrained(
                self.folder, local_files_only=True, trust_remote_code=False, **options
            )
        except Exception as error:
            raise self._refusal(str(error).partition("\n")[0]) from error

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"Cannot load the encoder {self.name}: {cause}\n{ADVICE}")


class SavedEncoder(Encoder):
    """A saved model's own copy, which no download or parameter can stand in for."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.name, self.device, self.folder = str(folder), device, folder
        if missing_from(folder):
            raise self._refusal("files are missing")

    def _refusal(self, cause: str) -> InputError:
        return damaged_model(self.folder.parent, f"{self.folder.name}: {cause}")


def damaged_model(folder: Path, cause: object) -> InputError:
    return InputError(f"{folder}: the model is damaged ({cause}); copy it again, or train it anew")


def _overlaps(words: Sequence[Bounds], pieces: Sequence[Bounds]) -> np.ndarray:
    """(words, pieces) True where they share a character. Special pieces have none."""
    word, piece = np.array(words), np.array(pieces)
    return np.maximum(word[:, :1], piece[:, 0]) < np.minimum(word[:, 1:], piece[:, 1])
