import numpy as np
import pytest
import torch

from benchmarks.plain_paper import PlainNetwork, plain_loss, plain_name
from tests.support import CPU, random_examples, random_features
from viraal_pipeline.learning.recipes.paper import PaperRecipe
from viraal_pipeline.training import loop
from viraal_pipeline.training.schedule import Training


def test_the_tuned_and_the_plain_model_give_the_same_loss_and_gradients(monkeypatch):
    pool = random_features([3, 7, 1, 5, 9, 4, 4, 2], size=12)
    examples = random_examples(pool, 5)
    recipe = PaperRecipe(hidden_size=8, tag_embedding_size=4)
    trainer = loop.Trainer(recipe.schedule(Training("vat", 0, examples), pool), CPU)
    # In float32, a probe of 1e-5 is too near the rounding for two codes to agree.
    plain = PlainNetwork(trainer.network.double())
    _, rows = trainer.schedule.rows(0)
    batch = pool.batch(rows, CPU)
    noise = torch.randn(*batch.mask.shape, 12, generator=torch.Generator().manual_seed(1))
    monkeypatch.setattr(torch, "randn", lambda *_, **__: noise)

    ours = sum(loss for _, loss in trainer.schedule.losses(0))
    labels = [examples[row] if row < 5 else None for row in rows]
    theirs = plain_loss(plain, batch.rows, batch.mask, labels, None)
    (ours + theirs).backward()

    assert ours.item() == pytest.approx(theirs.item(), rel=1e-7)
    for name, weight in trainer.network.named_parameters():
        expected = plain.get_parameter(plain_name(name)).grad
        assert expected.abs().max() > 0
        np.testing.assert_allclose(weight.grad, expected, atol=1e-7, err_msg=name)
