"""Many small linear support vector regressions at once, solved exactly by Newton's method."""

import numpy as np

MAX_STEPS = 100
MAX_HALVINGS = 40


def solve_svr(rows: np.ndarray, targets: np.ndarray, C: float, epsilon: float) -> np.ndarray:
    """For each `(n, d)` matrix X in `rows`, the w that minimises `|w|²/2 + C Σ max(0, |t - Xw| - epsilon)²`.

    While no residual crosses the edge of the tube the loss is quadratic, so a step is a ridge regression on
    the rows outside it. A step that leaves every row on its side has reached the minimum.
    """
    n_problems, n, d = rows.shape
    gram = rows @ rows.transpose(0, 2, 1) if n <= d else None
    solutions = np.zeros((n_problems, d))
    residuals = np.tile(targets, (n_problems, 1))
    unsolved = np.arange(n_problems)
    for _ in range(MAX_STEPS):
        sides = _sides(residuals, epsilon)
        weights = solutions[unsolved]
        step = _ridge(rows, gram, sides != 0, targets - epsilon * sides, 0.5 / C) - weights
        change = (rows @ step[:, :, None])[:, :, 0]
        is_exact = (_sides(residuals - change, epsilon) == sides).all(axis=1)
        lengths = _step_lengths(weights, step, residuals, change, C, epsilon)
        lengths[is_exact] = 1
        solutions[unsolved] += lengths[:, None] * step
        # No step helps where a residual lies on the edge, to within rounding.
        is_open = ~is_exact & (lengths > 0)
        if not is_open.any():
            return solutions
        residuals = (residuals - lengths[:, None] * change)[is_open]
        unsolved, rows, gram = unsolved[is_open], rows[is_open], None if gram is None else gram[is_open]
    raise ValueError(f"Rank pooling's regression did not converge in {MAX_STEPS} steps. Lower C from {C:g}.")


def _sides(residuals: np.ndarray, epsilon: float) -> np.ndarray:
    return np.sign(residuals) * (np.abs(residuals) > epsilon)


def _ridge(
    rows: np.ndarray, gram: np.ndarray | None, is_used: np.ndarray, targets: np.ndarray, ridge: float
) -> np.ndarray:
    """Ridge regression on the used rows, in the smaller of its two forms."""
    targets = (targets * is_used)[:, :, None]
    columns = rows.transpose(0, 2, 1)
    if gram is None:
        system = (columns * is_used[:, None, :]) @ rows
    else:
        system = gram * (is_used[:, :, None] & is_used[:, None, :])
    diagonal = np.arange(system.shape[1])
    system[:, diagonal, diagonal] += ridge
    if gram is None:
        return np.linalg.solve(system, columns @ targets)[:, :, 0]
    return (columns @ np.linalg.solve(system, targets))[:, :, 0]


def _step_lengths(
    weights: np.ndarray, step: np.ndarray, residuals: np.ndarray, change: np.ndarray, C: float, epsilon: float
) -> np.ndarray:
    """The first of 1, 1/2, 1/4, ... that lowers the objective enough (Armijo's rule), or 0."""

    def loss(residuals: np.ndarray) -> np.ndarray:
        return C * np.sum(np.maximum(np.abs(residuals) - epsilon, 0) ** 2, axis=1)

    along, squared, before = np.sum(weights * step, axis=1), np.sum(step**2, axis=1), loss(residuals)
    slope = along - 2 * C * np.sum((residuals - np.clip(residuals, -epsilon, epsilon)) * change, axis=1)
    lengths = np.ones(len(step))
    for _ in range(MAX_HALVINGS):
        rise = (
            lengths * (along + lengths * squared / 2) + loss(residuals - lengths[:, None] * change) - before
        )
        is_too_long = rise >= 1e-4 * lengths * np.minimum(slope, 0) - 1e-15 * before
        if not is_too_long.any():
            break
        lengths[is_too_long] /= 2
    return np.where(is_too_long, 0, lengths)
