"""Loading and running a model of the transformers library, with nothing but its folder."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from viraal_pipeline.models.onednn import use_onednn

States = tuple[np.ndarray, np.ndarray]  # of B texts' P pieces (B, P, D), and of the texts (B, D)
_PROBE = "a few words to try it on"


def load(folder: Path, device: torch.device) -> tuple[Any, Any]:
    """The tokenizer and the model, once they have shown that they give each piece a state."""
    import transformers  # takes seconds, and cached features never need it

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    local = {"local_files_only": True, "trust_remote_code": False}
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
    if not tokenizer.is_fast:
        raise ValueError("its tokenizer gives no offsets; it needs a tokenizer.json")
    model, info = transformers.AutoModel.from_pretrained(
        folder,
        use_safetensors=True,
        dtype=torch.float32,
        output_loading_info=True,
        # Kernels are code from a hub, and config.json can name one as its attention.
        use_kernels=False,
        attn_implementation=None,
        **local,
    )
    # What the files lack is drawn at random. As NaN, it shows whether it is ever used.
    missing = {name: w for name, w in model.named_parameters() if name in info["missing_keys"]}
    for weight in missing.values():
        weight.data = torch.full_like(weight, torch.nan)
    if hasattr(model, "decoder"):
        model = model.get_encoder()
    if device.type == "cpu":
        use_onednn(model)
    model.to(device).eval()
    probe = [*tokenizer(_PROBE)["input_ids"], tokenizer.vocab_size - 1]
    try:
        pieces, text = states(model, tokenizer, [probe])
        if pieces.shape != (1, len(probe), model.config.hidden_size):
            raise ValueError("not one for each piece")
    except Exception as error:
        raise ValueError(f"{type(model).__name__} gives no states for a text: {error}") from error
    if missing and not (np.isfinite(pieces).all() and np.isfinite(text).all()):
        raise ValueError(f"its files lack {len(missing)} weights, such as {next(iter(missing))}")
    return tokenizer, model


@torch.inference_mode()
def states(model: Any, tokenizer: Any, piece_ids: list[list[int]]) -> States:
    lengths = torch.tensor([len(ids) for ids in piece_ids])
    mask = torch.arange(max(1, int(lengths.max()))) < lengths[:, None]
    padded = torch.full(mask.shape, tokenizer.pad_token_id or 0)  # GPT-2 has none
    padded[mask] = torch.tensor([id_ for ids in piece_ids for id_ in ids], dtype=torch.long)
    device = next(model.parameters()).device
    padded, mask = padded.to(device), mask.long().to(device)
    layers = model(input_ids=padded, attention_mask=mask, output_hidden_states=True).hidden_states
    depth = len(layers) - 1
    pieces = (layers[depth // 3] + layers[2 * depth // 3]) / 2
    texts = (layers[-1] * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
    return pieces.cpu().numpy(), texts.cpu().numpy()
