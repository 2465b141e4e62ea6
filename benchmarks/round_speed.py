"""Whole rounds on SNIPS's pool, as a team waits for them, beside one that makes no review sheet."""

from benchmarks.common import kedro_run, public_corpus, publish, random_labels, scratch_workspace
from viraal_pipeline.corpus.formats import write_corpus

N_LABELS = 500
ROUNDS = {
    "first, which encodes the pool": "",
    "later": "",
    "later, with no review": ",labelling.review_size=0",
}


def main() -> None:
    corpus, seconds = public_corpus("snips"), {}
    labels = random_labels(corpus, N_LABELS + len(ROUNDS))
    with scratch_workspace() as workspace:
        raw = workspace / "data/01_raw"
        (raw / "pool/snips.txt").write_text("\n".join(row.text for row in corpus.train), "utf-8")
        for number, (name, more) in enumerate(ROUNDS.items()):
            # One more label makes a round train, and giving up the open batch makes it query.
            write_corpus(labels[: N_LABELS + number], raw / "labels/so_far.jsonl")
            params = f"--params=labelling.give_up=true{more}"
            seconds[name] = kedro_run(workspace, "--pipeline=label_round", params).seconds
    least = min(seconds.values())
    publish(
        "round_speed", [{"round": n, "seconds": s, "ratio": s / least} for n, s in seconds.items()]
    )


if __name__ == "__main__":
    main()
