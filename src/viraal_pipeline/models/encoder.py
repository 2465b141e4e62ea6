"""A frozen pretrained encoder, from Hugging Face by name or from a folder."""

import math
import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.encoder_files import ADVICE, files_of, fingerprint_of, locate
from viraal_pipeline.models.features import Features, Reader, starts_of
from viraal_pipeline.models.languages import check_readable
from viraal_pipeline.models.threads import side_by_side
from viraal_pipeline.models.transformer import States, Transformer, load_transformer, quickest_dtype
from viraal_pipeline.models.versions import Damaged
from viraal_pipeline.runtime.pieces import batches_by_length, overlaps, piece_shares
from viraal_pipeline.runtime.spelling import spellings
from viraal_pipeline.runtime.words import Bounds

_TEXTS_AT_ONCE = 4096
_SPELT_OUT = 0.7  # pieces a letter


class Encoder(Reader):
    """Gives each word the mean of two middle layers, and each text the mean of the last."""

    def __init__(self, name: str, device: torch.device, threads: int | None = None) -> None:
        self.name, self.device, self._threads = name, device, threads
        self.folder = locate(name)
        self._stamps = _stamps(self.folder)

    @cached_property
    def fingerprint(self) -> str:
        fingerprint = fingerprint_of(self.folder)
        self._check_unchanged()
        return fingerprint

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for path in files_of(self.folder):
            shutil.copyfile(path, folder / path.name)
        self._check_unchanged()

    def encode(self, utterances: Sequence[Utterance], report: Report = ignore_progress) -> Features:
        words = [self._words(utterance) for utterance in utterances]
        starts = starts_of([len(bounds) for bounds in words])
        size = self.transformer.model.config.hidden_size
        table = np.zeros((starts[-1], size), np.float16)
        sentences = np.zeros((len(utterances), size), np.float16)
        for first in range(0, len(utterances), _TEXTS_AT_ONCE):
            texts = utterances[first : first + _TEXTS_AT_ONCE]
            windows = self.transformer.windows(each.text for each in texts)
            owners = np.array(windows["overflow_to_sample_mapping"])
            lengths = np.array([len(ids) for ids in windows["input_ids"]])
            shares = lengths / np.bincount(owners, lengths).clip(1)[owners]  # each of its text
            means, n_done = np.zeros((len(texts), size)), 0
            batches = list(batches_by_length(lengths))
            ids = [[windows["input_ids"][i] for i in positions] for positions in batches]
            for states, positions in zip(self._states(ids), batches, strict=True):
                peak = np.max([np.abs(each).max() for each in states])
                if not math.isfinite(peak):
                    raise self._refusal("it gives numbers that are not finite")
                if peak > float(np.finfo(table.dtype).max):
                    table, sentences = table.astype(np.float32), sentences.astype(np.float32)
                for position, vectors, mean in zip(positions, *states, strict=True):
                    owner = first + owners[position]
                    seen, weights = piece_shares(words[owner], windows["offset_mapping"][position])
                    table[starts[owner] + seen] = weights @ vectors[: lengths[position]]
                    means[owners[position]] += shares[position] * mean
                n_done += len(positions)
                report((first + len(texts) * n_done / len(owners)) / len(utterances))
            sentences[first : first + len(texts)] = means
        spelt = self._spellings(utterances)
        return Features(table, np.arange(starts[-1]), starts, sentences, spellings=spelt)

    def check(self, pool: Sequence[Utterance]) -> None:
        check_readable(self, pool)

    def unread_share(self, utterances: Sequence[Utterance]) -> float:
        """The share of words of letters that are unknown to the tokenizer, or nearly spelt out."""
        windows = self.transformer.windows(each.text for each in utterances)
        unknown_id = self.transformer.tokenizer.unk_token_id
        unread = []
        for position, owner in enumerate(windows["overflow_to_sample_mapping"]):
            text, words = utterances[owner].text, utterances[owner].words
            unknown = np.array(windows["input_ids"][position]) == unknown_id
            touches = overlaps(words, windows["offset_mapping"][position])
            for (start, end), pieces in zip(words, touches, strict=True):
                if pieces.any() and text[start].isalpha():
                    # Decomposed, a Korean syllable counts as its two or three letters.
                    letters = sum(map(str.isalpha, unicodedata.normalize("NFD", text[start:end])))
                    spelt_out = pieces.sum() >= max(3, _SPELT_OUT * letters)
                    unread.append(spelt_out or unknown[pieces].any())
        return float(np.mean(unread)) if unread else 0.0

    def _dtype(self) -> torch.dtype:
        return torch.float32

    def _words(self, utterance: Utterance) -> Sequence[Bounds]:
        return utterance.words

    def _spellings(self, utterances: Sequence[Utterance]) -> np.ndarray | None:
        return spellings([utterance.text for utterance in utterances])

    def _states(self, batches: list[list[list[int]]]) -> Iterator[States]:
        if self.device.type != "cpu":
            return map(self.transformer.states, batches)
        return side_by_side(self.transformer.states, batches, self._threads)

    @cached_property
    def transformer(self) -> Transformer:
        try:
            loaded = load_transformer(self.folder, self.device, self._dtype())
        except Exception as error:  # each architecture fails in its own way
            raise self._refusal(str(error).strip().partition("\n")[0]) from error
        self._check_unchanged()
        return loaded

    def _check_unchanged(self) -> None:
        if _stamps(self.folder) != self._stamps:
            raise self._refusal("its files changed while it was in use; run again")

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"Cannot use the encoder {self.name}: {cause}\n{ADVICE}")


class Guide(Encoder):
    """Reads whole texts only, so its features hold no word."""

    def _dtype(self) -> torch.dtype:
        # No saved model depends on its last digits.
        return quickest_dtype(self.device)

    def _words(self, utterance: Utterance) -> Sequence[Bounds]:
        return ()

    def _spellings(self, utterances: Sequence[Utterance]) -> None:
        return None


class SavedEncoder(Encoder):
    """A saved model's own copy, which no download or parameter can stand in for."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.name, self.device, self.folder = str(folder), device, folder
        self._stamps = _stamps(folder)

    def _states(self, batches: list[list[list[int]]]) -> Iterator[States]:
        # It runs in other people's programs, whose threads are theirs to set.
        return map(self.transformer.states, batches)

    def _refusal(self, cause: str) -> InputError:
        return Damaged(self.folder.parent, f"{self.folder.name}: {cause}")


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files_of(folder)]
