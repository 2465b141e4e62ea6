import tracemalloc

import numpy as np

from viraal_pipeline.models.packing import pack, unpack


def test_a_file_comes_back_whole_and_is_held_once(tmp_path):
    table = np.random.default_rng(0).random((2000, 500))
    path = tmp_path / "features.safetensors"
    path.write_bytes(pack({"names": ["é"]}, {"table": table, "empty": np.zeros((0, 3))}))

    tracemalloc.start()
    info, arrays = unpack(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert info == {"names": ["é"]}
    assert np.array_equal(arrays["table"], table)
    assert arrays["empty"].shape == (0, 3)
    assert table.nbytes <= peak < 1.2 * table.nbytes
