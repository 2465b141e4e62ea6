"""A joint VAT epoch of the paper's model on SNIPS: the product beside a plain implementation."""

import time

import numpy as np
import torch

from benchmarks.common import public_corpus, publish
from benchmarks.plain_paper import PlainNetwork, plain_loss
from viraal_pipeline.learning.recipes.paper import PaperRecipe
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.vocabulary import Vocabulary
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.schedule import Training

CPU = torch.device("cpu")
N_LABELLED = 524
N_REPEATS = 3


def plain_epoch(network: PlainNetwork, pool: Features, training: Training) -> None:
    examples = {example.index: example for example in training.examples}
    optimiser = torch.optim.Adam(network.parameters())
    generator = torch.Generator().manual_seed(training.seed)
    for indices in torch.randperm(len(pool), generator=generator).split(64):
        batch = pool.batch(indices.numpy(), CPU)
        labels = [examples.get(index) for index in indices.tolist()]
        optimiser.zero_grad()
        plain_loss(network, batch.rows, batch.mask, labels, generator).backward()
        optimiser.step()


def main() -> None:
    torch.set_num_threads(1)
    train = public_corpus("snips").train
    vocabulary, rng = Vocabulary.of(train), np.random.default_rng(0)
    # Time does not depend on what the vectors mean, only on their size and FastText's norm.
    vectors = rng.normal(0, 4.2 / 300**0.5, (len(vocabulary.words) + 1, 300)).astype(np.float32)
    pool = vocabulary.encode(train, vectors=vectors)
    examples = tuple(Example.of(i, train[i]) for i in rng.permutation(len(train))[:N_LABELLED])
    rows = []
    for seed in range(N_REPEATS):
        training = Training("vat", seed, examples)
        trainer = Trainer(PaperRecipe(epochs=1).schedule(training, pool), CPU)
        plain = PlainNetwork(trainer.network)
        started = time.process_time()
        plain_epoch(plain, pool, training)
        between = time.process_time()
        trainer.run()
        theirs, ours = between - started, time.process_time() - between
        rows.append({"seed": seed, "plain_s": theirs, "product_s": ours, "ratio": theirs / ours})
    publish("paper_speed", rows)


if __name__ == "__main__":
    main()
