"""Loading and running a model of the transformers library, with nothing but its folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from viraal_pipeline.models.onednn import use_onednn

States = tuple[np.ndarray, np.ndarray]  # of B texts' P pieces (B, P, D), and of the texts (B, D)
_MAX_PIECES = 512
_LOCAL = {"local_files_only": True, "trust_remote_code": False}
# Kernels are code from a hub, and config.json can name one as its attention.
WEIGHTS_ONLY = {
    "use_safetensors": True,
    "use_kernels": False,
    "attn_implementation": None,
    **_LOCAL,
}
_PROBE = "a few words to try it on"


@dataclass(frozen=True)
class Transformer:
    tokenizer: Any
    model: Any

    def windows(self, texts: Iterable[str]) -> Any:
        """A text longer than the model's window is read in several, so no word goes without."""
        return self.tokenizer(
            list(texts),
            max_length=self._window,
            truncation=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )

    def tokenizer_json(self) -> str:
        """For the tokenizers library alone, set to cut the same windows."""
        tokenizer = Tokenizer.from_str(self.tokenizer.backend_tokenizer.to_str())
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._window, direction=self.tokenizer.truncation_side)
        return tokenizer.to_str()

    @property
    def _window(self) -> int:
        positions = getattr(self.model.config, "max_position_embeddings", None) or 0
        # RoBERTa reserves two positions, and XLNet, which has no limit, gives -1.
        return min(_MAX_PIECES, (positions if positions > 0 else _MAX_PIECES) - 2)

    @torch.inference_mode()
    def states(self, piece_ids: list[list[int]]) -> States:
        lengths = torch.tensor([len(ids) for ids in piece_ids])
        mask = torch.arange(max(1, int(lengths.max()))) < lengths[:, None]
        padded = torch.full(mask.shape, self.tokenizer.pad_token_id or 0)  # GPT-2 has none
        padded[mask] = torch.tensor([id_ for ids in piece_ids for id_ in ids], dtype=torch.long)
        device = next(self.model.parameters()).device
        padded, mask = padded.to(device), mask.long().to(device)
        output = self.model(input_ids=padded, attention_mask=mask, output_hidden_states=True)
        layers = output.hidden_states
        lower, upper = piece_layers(len(layers) - 1)
        pieces = (layers[lower] + layers[upper]).float() / 2
        sums = (layers[-1].float() * mask[..., None]).sum(1)
        texts = sums / mask.sum(1, keepdim=True).clamp(min=1)
        return pieces.cpu().numpy(), texts.cpu().numpy()


def piece_layers(depth: int) -> tuple[int, int]:
    return depth // 3, 2 * depth // 3


def quickest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has instructions for it. Emulated, it is the slower."""
    is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


def load_transformer(
    folder: Path, device: torch.device, dtype: torch.dtype = torch.float32
) -> Transformer:
    """Once it has shown that it gives each piece a state."""
    import transformers  # takes seconds, and cached features never need it

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL)
    if not tokenizer.is_fast:
        raise ValueError("its tokenizer gives no offsets; it needs a tokenizer.json")
    model, info = transformers.AutoModel.from_pretrained(
        folder, dtype=dtype, output_loading_info=True, **WEIGHTS_ONLY
    )
    # What the files lack is drawn at random. As NaN, it shows whether it is ever used.
    missing = {name: w for name, w in model.named_parameters() if name in info["missing_keys"]}
    for weight in missing.values():
        weight.data = torch.full_like(weight, torch.nan)
    if hasattr(model, "decoder"):
        model = model.get_encoder()
    if device.type == "cpu":
        use_onednn(model)
    loaded = Transformer(tokenizer, model.to(device).eval())
    probe = [*tokenizer(_PROBE)["input_ids"], tokenizer.vocab_size - 1]
    try:
        pieces, text = loaded.states([probe])
        if pieces.shape != (1, len(probe), model.config.hidden_size):
            raise ValueError("not one for each piece")
    except Exception as error:
        raise ValueError(f"{type(model).__name__} gives no states for a text: {error}") from error
    if missing and not (np.isfinite(pieces).all() and np.isfinite(text).all()):
        raise ValueError(f"its files lack {len(missing)} weights, such as {next(iter(missing))}")
    return loaded
