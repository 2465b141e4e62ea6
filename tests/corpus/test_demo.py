from collections import Counter

import pytest

from viraal_pipeline import read_corpus
from viraal_pipeline.corpus.demo import generate


@pytest.mark.parametrize("split", ["train", "test"])
def test_the_committed_demo_is_what_the_generator_gives(request, split):
    path = request.config.rootpath / f"data/01_raw/demo/{split}.jsonl"

    assert read_corpus(path) == generate(split)


def test_the_demo_is_unequal_and_its_test_set_is_new(demo):
    intents = Counter(row.intent for row in demo).most_common()

    assert len(intents) >= 10 and intents[0][1] > 4 * intents[-1][1]
    assert len({span.label for row in demo for span in row.slots}) >= 8
    assert not {row.text for row in demo} & {row.text for row in generate("test")}
