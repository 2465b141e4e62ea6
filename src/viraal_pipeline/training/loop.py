"""The training loop of every recipe, task and loss."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import guess
from viraal_pipeline.models.network import Network
from viraal_pipeline.training.adamw import AdamW
from viraal_pipeline.training.schedule import Schedule
from viraal_pipeline.training.state import History, State

_POINTS_A_CURVE = 50


class Trainer:
    def __init__(
        self, schedule: Schedule, device: torch.device, validation: Features | None = None
    ) -> None:
        self.schedule, self._validation = schedule, validation
        self._training = schedule.training
        self.network = schedule.network.to(device)
        optimiser = AdamW(list(self.network.parameters()), schedule.weight_decay, schedule.beta2)
        self._state = State(self.network, optimiser, schedule.notes)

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

    def _update(self, step: int) -> dict[str, float]:
        optimiser, values = self._state.optimiser, {}
        for name, loss in self.schedule.losses(step):
            values[name] = loss.item()
            if not math.isfinite(values[name]):
                raise FloatingPointError(f"the loss is {values[name]} at step {step}")
            if loss.requires_grad:
                loss.backward()
        optimiser.step(self.schedule.learning_rate(step), self.schedule.max_gradient_norm)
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
