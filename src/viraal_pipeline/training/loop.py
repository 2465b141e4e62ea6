"""The training loop of every recipe, task and loss."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import guess
from viraal_pipeline.models.network import Network
from viraal_pipeline.training.schedule import Schedule
from viraal_pipeline.training.state import History, State
from viraal_pipeline.training.supervised import SupervisedLoss
from viraal_pipeline.training.swap import SlotSwap

_POINTS_A_CURVE = 50
_STEP_STREAM = 3


class Trainer:
    def __init__(
        self, schedule: Schedule, device: torch.device, validation: Features | None = None
    ) -> None:
        self.schedule, self._validation = schedule, validation
        self._training, self._pool = schedule.training, schedule.pool
        self.network = schedule.network.to(device)
        optimiser = torch.optim.AdamW(
            self.network.parameters(), weight_decay=schedule.weight_decay, fused=True
        )
        self._state = State(self.network, optimiser)
        self._supervised = SupervisedLoss(self.network, schedule.slot_weight)
        self._swap = SlotSwap(self._pool, self._training.examples, schedule.swap_probability)

    def run(
        self,
        report: Report = ignore_progress,
        checkpoint: Path | None = None,
        checkpoint_seconds: float = math.inf,
    ) -> tuple[Network, History]:
        """Train to the end, from `checkpoint` if it exists, as an unbroken run would."""
        state, n_steps = self._state, self.schedule.n_steps
        if checkpoint and checkpoint.exists():
            state.restore(checkpoint)
        history = state.history
        saved_at = time.monotonic()
        started = saved_at - history.seconds
        recent = defaultdict(list)
        with _denormals_flushed():
            while history.step < n_steps:
                for name, value in self._update(history.step).items():
                    recent[name].append(value)
                history.step += 1
                history.seconds = time.monotonic() - started
                if history.step % self.schedule.steps_between_validations == 0:
                    self._validate()
                if history.step % math.ceil(n_steps / _POINTS_A_CURVE) == 0:
                    for name, values in recent.items():
                        history.losses.append((name, history.step, float(np.mean(values))))
                    recent.clear()
                if checkpoint and time.monotonic() - saved_at >= checkpoint_seconds:
                    state.save(checkpoint)
                    saved_at = time.monotonic()
                report(history.step / n_steps)
        if state.chosen_weights:
            self.network.set_weights(state.chosen_weights)
        self.schedule.finish()
        return self.network, history

    def losses(self, step: int) -> Iterator[tuple[str, Tensor]]:
        """Back-propagate each before asking for the next: CE's gradient steers the one after it."""
        network, pool, device = self.network, self._pool, self.network.device
        rng = np.random.default_rng([self._training.seed, _STEP_STREAM, step])
        generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
        examples, pool_rows = self.schedule.rows(step)
        if examples:
            word_rows, tags = zip(*(self._swap(example, rng) for example in examples), strict=True)
            batch = pool.batch([example.index for example in examples], device, word_rows)
            inputs, intents = network.embed(batch), [example.intent for example in examples]
            if adversary := self.schedule.adversary(step):
                inputs.requires_grad_().retain_grad()
            output = network(inputs, batch.mask, dropout=generator)
            yield "ce", self._supervised(output, intents, tags)
            if adversary:
                assert inputs.grad is not None
                moved = inputs.detach() + adversary(inputs.grad, batch.mask)
                yield "adversarial", self._supervised(network(moved, batch.mask), intents, tags)
        if len(pool_rows):
            batch = pool.batch(pool_rows, device)
            yield "vat", self.schedule.vat_loss(network.embed(batch), batch.mask, generator)

    def _update(self, step: int) -> dict[str, float]:
        optimiser, values = self._state.optimiser, {}
        optimiser.zero_grad()
        for name, loss in self.losses(step):
            if not loss.isfinite():
                raise FloatingPointError(f"the loss is {loss.item()} at step {step}")
            loss.backward()
            values[name] = loss.item()
        if self.schedule.max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(
                self.network.parameters(), self.schedule.max_gradient_norm
            )
        optimiser.param_groups[0]["lr"] = self.schedule.learning_rate(step)
        optimiser.step()
        return values

    def _validate(self) -> None:
        """Keep the latest weights that score within one standard error of the best.

        The plain best of a hundred scores on a few dozen rows would mostly pick out noise.
        """
        examples, history = self._training.validation, self._state.history
        if not examples or self._validation is None:
            return
        guesses = guess(self.network, self._validation, np.array([each.index for each in examples]))
        hits = []
        for example, best in zip(examples, guesses, strict=True):
            if example.intent is not None:
                hits.append(best.intent == example.intent)
            if example.tags is not None:
                hits.append(best.tags == list(example.tags))
        score = float(np.mean(hits))
        if score > history.best_validation:
            history.best_validation = score
            history.validation_margin = max(
                math.sqrt(score * (1 - score) / len(hits)), 1 / len(hits)
            )
        if score >= history.best_validation - history.validation_margin - 1e-9:
            self._state.chosen_weights = self.network.weights()


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """A sure model's gradients fall below 1e-38, where CPUs slow down many times over."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
