"""The losses, forward and backward, beside plain PyTorch and pysdtw. Both must be importable."""

import time
from collections.abc import Callable, Iterator
from typing import Any

# Pairs, frames and features.
SIZES = [(64, 40, 13), (32, 256, 64)]
ROUNDS = 5


def losses() -> Iterator[str]:
    import pysdtw
    import torch

    from owbench.nn import OPWLoss, SoftDTWLoss

    torch.set_num_threads(1)
    torch.manual_seed(0)
    soft = pysdtw.SoftDTW(gamma=1.0, use_cuda=False)
    yield "| Loss | Pairs × frames × features | Ours, ms | Peer | Its ms | Ratio |\n|---|---|---|---|---|---|"
    for size in SIZES:
        x, y = (torch.randn(size, requires_grad=True) for _ in range(2))
        # At the automatic scale, the kernel does not underflow, so sweeps without logs work too.
        fitted, unit = OPWLoss(cost_scale=size[2] / 2), OPWLoss(cost_scale=1.0)
        cases: list[tuple[str, Any, str, Any]] = [
            ("`OPWLoss`, scale 1", unit, "PyTorch, sweeps in logs", _plain_opw(unit, in_logs=True)),
            ("`OPWLoss`, auto scale", fitted, "PyTorch, sweeps in logs", _plain_opw(fitted, in_logs=True)),
            ("`OPWLoss`, auto scale", fitted, "PyTorch, no logs", _plain_opw(fitted, in_logs=False)),
            (
                "`SoftDTWLoss`",
                SoftDTWLoss(),
                "pysdtw",
                lambda x, y: soft(x, y) - (soft(x, x) + soft(y, y)) / 2,
            ),
        ]
        for name, ours, peer_name, peer in cases:
            torch.testing.assert_close(ours(x, y), peer(x, y), rtol=2e-3, atol=0)
            own, other = _milliseconds(ours, x, y), _milliseconds(peer, x, y)
            shape = " × ".join(map(str, size))
            yield f"| {name} | {shape} | {own:.1f} | {peer_name} | {other:.0f} | {other / own:.1f}× |"


def _milliseconds(loss: Callable[..., Any], x: Any, y: Any) -> float:
    times: list[float] = []
    while len(times) < 2 or (len(times) < ROUNDS and sum(times) < 1):
        start = time.process_time()
        loss(x, y).sum().backward()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def _plain_opw(loss: Any, in_logs: bool) -> Callable[..., Any]:
    import torch

    opw = loss.distance

    def value(x: Any, y: Any) -> Any:
        n, m = x.shape[1], y.shape[1]
        costs = x.square().sum(2)[:, :, None] + y.square().sum(2)[:, None] - 2 * x @ y.mT
        logs = torch.tensor(opw.log_prior(n, m), dtype=x.dtype) - costs / (opw.cost_scale * opw.lambda2)
        if in_logs:
            g = torch.zeros(len(x), 1, m)
            for _ in range(opw.n_sweeps):
                f = -(logs + g).logsumexp(2, keepdim=True) - torch.tensor(n).log()
                g = -(logs + f).logsumexp(1, keepdim=True) - torch.tensor(m).log()
            return ((logs + f + g).exp() * costs).sum((1, 2))
        kernel, v = logs.double().softmax(2), torch.ones(len(x), m, 1, dtype=torch.float64)
        for _ in range(opw.n_sweeps):
            u = 1 / (n * (kernel @ v))
            v = 1 / (m * (kernel.mT @ u))
        return (u * kernel * v.mT * costs).sum((1, 2)).to(x.dtype)

    return value
