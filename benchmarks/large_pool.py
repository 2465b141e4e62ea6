"""A round from cold on a pool of 1,000,000 distinct lines, beside one on 13,000.

Both encode the same small number of candidates, so they differ by the pool's size alone.
"""

from benchmarks.common import kedro_run, public_corpus, publish, scratch_workspace
from viraal_pipeline.corpus.formats import write_corpus

SIZES = (13_000, 1_000_000)
N_LABELS, N_CANDIDATES = 100, 1000


def main() -> None:
    corpus, rows = public_corpus("snips"), []
    texts = [row.text for row in corpus.train]
    for size in SIZES:
        with scratch_workspace() as workspace:
            raw = workspace / "data/01_raw"
            lines = (f"{texts[i % len(texts)]} {i // len(texts)}\n" for i in range(size))
            with (raw / "pool/chats.txt").open("w", encoding="utf-8") as pool:
                pool.writelines(lines)
            write_corpus(corpus.valid[:N_LABELS], raw / "labels/first.jsonl")
            cost = kedro_run(
                workspace, "--pipeline=label_round", f"--params=labelling.candidates={N_CANDIDATES}"
            )
        ratio = cost.seconds / rows[0]["seconds"] if rows else 1.0
        rows.append({"lines": size, "seconds": cost.seconds, "ratio": ratio, "gb": cost.peak_gb})
    publish("large_pool", rows)


if __name__ == "__main__":
    main()
