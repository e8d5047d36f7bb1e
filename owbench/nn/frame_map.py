"""Training the network behind `deep_owda`. Only NumPy arrays go in and come out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from owbench.distances import OPW
from owbench.nn.seeding import one_thread
from owbench.progress import progress
from owbench.sequences import Sequences

BATCH_SIZE = 64
# In each step, a sequence gives one random frame from each of this many slices of time.
N_SAMPLED_FRAMES = 16
N_SWEEPS = 3
DROPOUT, WEIGHT_DECAY = 0.2, 0.05
# The weight of a sequence's distance to its own class, beside the cross-entropy.
PULL = 0.1
# Smaller entries of the kernel would let a column's sum vanish.
LOG_FLOOR = -600.0


@dataclass(frozen=True)
class Training:
    """What to train, and how; `DeepOWDA` describes the fields."""

    n_components: int
    n_supports: int
    hidden_size: int
    noise: float
    learning_rate: float
    n_steps: int
    seed: int


def train_frame_map(
    X: Sequences, codes: np.ndarray, training: Training
) -> tuple[list[np.ndarray], np.ndarray]:
    """Give the weights and the bias of both layers, then the classes' supports; and each step's loss."""
    import torch
    from torch import nn

    frames, targets = torch.tensor(X.frames, dtype=torch.float32), torch.tensor(codes, dtype=torch.long)
    starts, lengths = torch.tensor(X.offsets[:-1])[:, None], torch.tensor(X.lengths)[:, None]
    # How each sequence differs from its class as a whole, as one person differs from another.
    styles = np.array([x.mean(axis=0) for x in X])
    styles -= np.array([styles[codes == code].mean(axis=0) for code in range(codes.max() + 1)])[codes]
    offsets = torch.tensor(styles, dtype=torch.float32)
    opw = OPW(cost_scale=1)
    prior = torch.tensor(opw.log_prior(training.n_supports, N_SAMPLED_FRAMES), dtype=torch.float32)
    losses = np.empty(training.n_steps)

    with (
        one_thread(training.seed),
        torch.enable_grad(),
        progress(training.n_steps, "Deep OWDA", "steps") as advance,
    ):
        network = nn.Sequential(
            nn.Linear(X.n_features, training.hidden_size),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(training.hidden_size, training.n_components),
        ).float()
        supports = nn.Parameter(
            0.1 * torch.randn(codes.max() + 1, training.n_supports, training.n_components).float()
        )
        learned = [*network.parameters(), supports]
        optimiser = torch.optim.AdamW(learned, weight_decay=WEIGHT_DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, training.learning_rate, training.n_steps)
        size = min(BATCH_SIZE, 2 * len(X))
        for step in range(training.n_steps):
            batch, others = torch.randint(len(X), (2, size))
            times = (torch.arange(N_SAMPLED_FRAMES) + torch.rand(size, N_SAMPLED_FRAMES)) / N_SAMPLED_FRAMES
            rows = starts[batch] + (times * lengths[batch]).long().minimum(lengths[batch] - 1)
            shifts = torch.randn(size, 1) * offsets[others] + training.noise * torch.randn(size, X.n_features)
            distances = _distances(
                network(frames[rows] + shifts[:, None].float()), supports, prior, opw.lambda2
            )
            own = distances[torch.arange(size), targets[batch]]
            loss = nn.functional.cross_entropy(-distances, targets[batch]) + PULL * own.mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses[step] = loss.item()
            advance(1)
    if not all(tensor.isfinite().all() for tensor in learned):
        raise ValueError(f"Training diverged with learning_rate={training.learning_rate}. Lower it.")
    return [tensor.detach().double().numpy() for tensor in learned], losses


def _distances(mapped: Any, supports: Any, prior: Any, entropy: float) -> Any:
    """Give OPW from each class's supports to each sequence. The gradient takes the plans as fixed."""
    products = (supports.flatten(0, 1) @ mapped.mT).unflatten(1, supports.shape[:2])
    costs = supports.square().sum(2)[:, :, None] + mapped.square().sum(2)[:, None, None] - 2 * products
    logs = prior - costs.detach() / (costs.detach().mean() / 4 * entropy)
    plans = (logs - logs.amax(3, keepdim=True)).clamp(min=LOG_FLOOR).double().exp()
    for _ in range(N_SWEEPS):
        plans /= plans.sum(3, keepdim=True)
        plans /= plans.sum(2, keepdim=True)
    # The floor keeps slow subnormal numbers out of the gradient.
    return (plans.clamp(min=1e-20).to(costs) * costs).sum((2, 3)) / mapped.shape[1]
