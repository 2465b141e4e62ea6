"""The paper's corpora and word vectors, downloaded on first use and checked by sha256.

ATIS: Price (1990), from the LDC. SNIPS: Coucke et al. (2018), CC0. FastText wiki vectors:
CC BY-SA 3.0. All as the paper's authors distribute them.
"""

import os
from pathlib import Path

import pooch

from viraal_pipeline.basics.errors import InputError

_ALTERED = "its sha256 is not that of the published file"
MIRROR_VARIABLE = "VIRAAL_DATA_MIRROR"
BASE_URL = (
    "https://raw.githubusercontent.com/xbraininc/viraal/"
    "a1a0a9b344488b1c9675e186bdfef7ecab9f200d/data/"
)
SHA256 = {
    "atis/atis-2.train.w-intent.iob": (
        "ba10af077746427359e3cdebd69fa09d02aa750537d2a19abab4cbf17a298d87"
    ),
    "atis/atis-2.dev.w-intent.iob": (
        "568a828f50553ecdd83dd5a55130a031c61936346aa9bbebd56d797c4d74e2a6"
    ),
    "atis/atis.test.w-intent.iob": (
        "f1d0719f5257e8444f8b695a4f30b7183561e76cfd3d1a6f0ba20f4be4938f1d"
    ),
    "atis/all_atis.wiki.en.ft.vec": (
        "d07a9cb2f03b22ef990933248e4bfbba570b2776b154765d68574e4842623887"
    ),
    "snips/train.w-intent.iob": (
        "3ae7b049ed7685fa4275aec14a84147cc82019d472d55b4c80932216279e3aca"
    ),
    "snips/valid.w-intent.iob": (
        "c0a1356f943c780fa1b6d3c549ed073fce9c632317814d67f626d8f2a6cd899e"
    ),
    "snips/test.w-intent.iob": ("da66bf6474b8ef9458cb453af45df736e6c97347347ab51804667296be575198"),
}
# Train, validation and test.
CORPORA = {
    "atis": (
        "atis/atis-2.train.w-intent.iob",
        "atis/atis-2.dev.w-intent.iob",
        "atis/atis.test.w-intent.iob",
    ),
    "snips": ("snips/train.w-intent.iob", "snips/valid.w-intent.iob", "snips/test.w-intent.iob"),
}
VECTORS = {"atis_fasttext": "atis/all_atis.wiki.en.ft.vec"}


def fetch(name: str, downloads: Path) -> Path:
    if mirror := os.environ.get(MIRROR_VARIABLE):
        path = Path(mirror) / name
        if not path.is_file():
            raise InputError(f"{path}: no such file in the folder that {MIRROR_VARIABLE} names")
        if pooch.file_hash(str(path)) != SHA256[name]:
            raise InputError(f"{path}: {_ALTERED}")
        return path
    try:
        return Path(pooch.create(downloads, BASE_URL, registry=SHA256).fetch(name))
    except (OSError, ValueError) as error:
        cause = type(error).__name__ if isinstance(error, OSError) else _ALTERED
        raise InputError(
            f"Cannot download {BASE_URL}{name}: {cause}.\n"
            f"Without the internet, set {MIRROR_VARIABLE} to a folder that holds {name}"
        ) from error
