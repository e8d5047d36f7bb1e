"""The PyTorch side of the recurrent classifiers. Only NumPy arrays go in and come out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from owbench.progress import progress
from owbench.sequences import Sequences

MAX_GRADIENT_NORM = 1.0
# A smaller fall in the validation loss does not reset the patience.
MIN_IMPROVEMENT = 1e-3
# The padded frames in one batch, outside training.
BLOCK_FRAMES = 2**15

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Schedule:
    """How to train; `RecurrentClassifier` describes the fields."""

    learning_rate: float
    batch_size: int
    max_epochs: int
    patience: int | None
    device: str


class Network:
    """Recurrent layers, the mean of their states over a sequence's own frames, and a linear output."""

    def __init__(
        self,
        cell: str,
        n_features: int,
        hidden_size: int,
        n_classes: int,
        n_layers: int,
        bidirectional: bool,
        dropout: float,
    ) -> None:
        from torch import nn

        # Each direction is a network of its own, so that padding always follows the frames and never
        # reaches their states. PyTorch's packed sequences do the same, but train slowly on a CPU.
        self.directions = {"forwards": 1, "backwards": -1} if bidirectional else {"forwards": 1}
        between_layers = dropout if n_layers > 1 else 0.0
        self.layers = nn.ModuleDict(
            {
                name: getattr(nn, cell)(n_features, hidden_size, n_layers, dropout=between_layers)
                for name in self.directions
            }
        )
        self.layers["dropout"] = nn.Dropout(dropout)
        self.layers["output"] = nn.Linear(hidden_size * len(self.directions), n_classes)

    @staticmethod
    def check_device(device: str) -> None:
        """Raise ValueError unless PyTorch can compute on the device."""
        import torch

        try:
            torch.zeros(1, device=torch.device(device)).cpu()
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise ValueError(f"PyTorch cannot use device={device!r} here: {cause}. Use 'cpu'.") from None

    def train(
        self, X: Sequences, codes: np.ndarray, train: np.ndarray, validation: np.ndarray, schedule: Schedule
    ) -> tuple[Weights, int, np.ndarray]:
        """Give the best weights, the epochs that led to them, and each epoch's validation loss."""
        import torch
        from torch.nn.functional import cross_entropy

        self.layers.to(schedule.device)
        optimiser = torch.optim.Adam(self.layers.parameters(), lr=schedule.learning_rate)
        targets = torch.as_tensor(codes, dtype=torch.long, device=schedule.device)
        losses: list[float] = []
        best_loss, best_epoch, best_weights = np.inf, 0, self._weights()
        with progress(schedule.max_epochs, "Training", "epochs") as advance:
            for epoch in range(1, schedule.max_epochs + 1):
                self.layers.train()
                for positions in torch.randperm(len(train)).split(int(schedule.batch_size)):
                    batch = train[positions.numpy()]
                    optimiser.zero_grad()
                    cross_entropy(self._logits([X[index] for index in batch]), targets[batch]).backward()
                    torch.nn.utils.clip_grad_norm_(self.layers.parameters(), MAX_GRADIENT_NORM)
                    optimiser.step()
                advance(1)
                if len(validation):
                    losses.append(
                        float(cross_entropy(self._evaluate(X.take(validation)), targets[validation]))
                    )
                if not losses or losses[-1] < best_loss - MIN_IMPROVEMENT:
                    best_loss, best_epoch, best_weights = (
                        losses[-1] if losses else np.inf,
                        epoch,
                        self._weights(),
                    )
                elif schedule.patience and epoch - best_epoch >= schedule.patience:
                    break
        if not best_epoch or not all(np.isfinite(values).all() for values in best_weights.values()):
            raise ValueError(f"Training diverged with learning_rate={schedule.learning_rate}. Lower it.")
        return best_weights, best_epoch, np.array(losses)

    def predict(self, weights: Weights, X: Sequences) -> np.ndarray:
        """Give the logits under these weights. In float64, they do not depend on the batch."""
        import torch

        self.layers.double().load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        return self._evaluate(X).numpy()

    def _weights(self) -> Weights:
        return {name: values.cpu().numpy().copy() for name, values in self.layers.state_dict().items()}

    def _evaluate(self, X: Sequences) -> Any:
        """The logits, computed in batches of similar lengths."""
        import torch

        self.layers.eval()
        order, logits, start = np.argsort(-X.lengths, kind="stable"), [], 0
        with torch.no_grad():
            while start < len(X):
                stop = start + max(1, BLOCK_FRAMES // len(X[order[start]]))
                logits.append(self._logits([X[index] for index in order[start:stop]]))
                start = stop
        return torch.cat(logits)[np.argsort(order)]

    def _logits(self, batch: list[np.ndarray]) -> Any:
        import torch

        like, lengths = next(self.layers.parameters()), np.array([len(x) for x in batch])
        mask = np.arange(lengths.max())[:, None] < lengths
        shares = torch.as_tensor(mask / lengths).to(like)[:, :, None]
        means = []
        for name, step in self.directions.items():
            padded = np.zeros((*mask.shape, batch[0].shape[1]))
            for column, x in enumerate(batch):
                padded[: len(x), column] = x[::step]
            states, _ = self.layers[name](torch.as_tensor(padded).to(like))
            means.append((states * shares).sum(dim=0))
        return self.layers["output"](self.layers["dropout"](torch.cat(means, dim=1)))
