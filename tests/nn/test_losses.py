import numpy as np
import pytest
from tslearn.metrics import soft_dtw_alignment

from owbench import nn
from owbench.distances import OPW, TCOT, SoftDTW, TransportDistance

torch = pytest.importorskip("torch")

backends = pytest.mark.parametrize("backend", ["numba", "torch"])
SOFT = {"lambda1": 1, "sigma": 3, "cost_scale": 20}
SETTINGS = [
    (OPW, {"cost_scale": 1}),
    (OPW, SOFT),
    (OPW, SOFT | {"n_sweeps": 1}),
    (OPW, SOFT | {"n_sweeps": None, "tol": 1e-10}),
    (OPW, SOFT | {"mass": 0.7}),
    (OPW, SOFT | {"mass": 0.7, "n_sweeps": None, "tol": 1e-10}),
    (OPW, SOFT | {"periodic": True}),
    *((OPW, SOFT | {"frame_cost": cost}) for cost in ("euclidean", "cityblock", "cosine")),
    (SoftDTW, {"cost_scale": 1}),
    (SoftDTW, {"cost_scale": 3, "gamma": 0.01}),
    (SoftDTW, {"cost_scale": 1, "independent": True}),
    *((SoftDTW, {"cost_scale": 1, "frame_cost": cost}) for cost in ("euclidean", "cityblock", "cosine")),
]
settings = pytest.mark.parametrize(
    ("kind", "parameters"), SETTINGS, ids=lambda value: getattr(value, "__name__", str(value))
)
names = pytest.mark.parametrize("name", ["OPWLoss", "SoftDTWLoss"])


def loss_of(kind, **parameters):
    return getattr(nn, f"{kind.__name__}Loss")(**parameters)


def batch(lengths, features=3, seed=0, padding=np.nan):
    values = np.random.default_rng(seed).normal(size=(len(lengths), max(lengths), features))
    values[np.arange(max(lengths)) >= np.array(lengths)[:, None]] = padding
    return torch.tensor(values, requires_grad=True)


@backends
@settings
def test_a_loss_equals_its_distance_and_ignores_padding(backend, kind, parameters):
    n, m = [1, 19, 8, 30, 1], [5, 11, 8, 1, 1]
    x, y, loss = batch(n, 9), batch(m, 9, seed=1), loss_of(kind, **parameters, backend=backend)
    expected = [kind(**parameters)(x[k, : n[k]].detach(), y[k, : m[k]].detach()) for k in range(5)]
    values = loss(x, y, torch.tensor(n), m)
    np.testing.assert_allclose(values.detach(), expected, rtol=1e-6)
    for side, gradient in zip((x, y), torch.autograd.grad(values.sum(), (x, y)), strict=True):
        assert gradient.isfinite().all()
        assert not gradient[side.isnan()].any()
    single = loss(x.float(), y.float(), n, m)
    assert single.dtype == torch.float32
    np.testing.assert_allclose(single.detach(), expected, rtol=2e-3)


@backends
@settings
def test_gradcheck(backend, kind, parameters):
    n, m, loss = [9, 4], [5, 10], loss_of(kind, **parameters, backend=backend)
    inputs = batch(n, 2, padding=0), batch(m, 2, seed=1, padding=0)
    assert torch.autograd.gradcheck(lambda x, y: loss(x, y, n, m), inputs, fast_mode=backend == "torch")


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [(OPW, {"cost_scale": scale}) for scale in (0.001, 0.1, 30)]
    + [(SoftDTW, {"gamma": g}) for g in (1e-3, 9)],
)
def test_the_kernels_equal_autograd_on_long_pairs_whose_scalings_overflow(kind, parameters):
    n, m = [170, 130, 20], [150, 33, 160]
    x, y, found = batch(n, 13), batch(m, 13, seed=1), []
    for backend in "numba", "torch":
        values = loss_of(kind, **parameters, backend=backend)(
            x + 2 * (torch.arange(170) > 60)[:, None], y, n, m
        )
        found.append([values.detach(), *torch.autograd.grad(values @ values.new_tensor([1, -2, 3]), (x, y))])
    for ours, theirs in zip(*found, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6 * theirs.abs().max())


@backends
@names
def test_costs_of_ones_own(backend, name):
    def cubed(x, y):
        return (x[:, :, None] - y[:, None]).abs().pow(3).sum(dim=3)

    n, m, make = [6, 3], [4, 7], getattr(nn, name)
    x, y, loss = batch(n, padding=0), batch(m, seed=1, padding=0), make(cost_scale=9, backend=backend)

    def from_costs(cost):
        own = {"own_costs": (cost(x, x), cost(y, y))} if name == "SoftDTWLoss" else {}
        return loss.from_costs(cost(x, y), n, m, **own)

    torch.testing.assert_close(from_costs(lambda a, b: torch.cdist(a, b) ** 2), loss(x, y, n, m))
    torch.testing.assert_close(
        from_costs(cubed), make(cost_scale=9, backend=backend, frame_cost=cubed)(x, y, n, m)
    )
    band = torch.zeros(6, 7).masked_fill(torch.ones(6, 7).triu(5) > 0, torch.inf)
    costs = (cubed(x, y) - 3).detach().requires_grad_()
    assert torch.autograd.gradcheck(lambda costs: loss.from_costs(costs + band, n, m), costs, fast_mode=True)


@backends
def test_soft_dtws_gradient_is_tslearns_alignment(backend):
    x, y, loss = batch([12]), batch([17], seed=1), nn.SoftDTWLoss(gamma=0.5, backend=backend)
    alignment, expected = soft_dtw_alignment(x[0].detach().numpy(), y[0].detach().numpy(), gamma=0.5)
    value = loss.from_costs(costs := torch.cdist(x, y) ** 2)
    assert value.item() == pytest.approx(expected)
    np.testing.assert_allclose(torch.autograd.grad(value, costs)[0][0], alignment, atol=1e-9)
    assert loss(x, x).item() == 0
    assert loss.from_costs(costs + torch.inf).item() == np.inf


@names
def test_another_device_uses_only_pytorchs_operations(name):
    x, y = (torch.empty(2, n, 3, device="meta", requires_grad=True) for n in (4, 5))
    getattr(nn, name)()(x, y, [4, 2]).sum().backward()
    assert (x.grad.device.type, y.grad.shape) == ("meta", y.shape)


@names
def test_threads_and_a_fitted_scale(name, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    x, y = batch([300] * 7), batch([280] * 7, seed=1)
    with torch.no_grad():
        loss = getattr(nn, name)(cost_scale="auto", n_jobs=3).fit(x)
        np.testing.assert_allclose(
            loss(x, y), [loss.distance(a, b) for a, b in zip(x.detach(), y.detach(), strict=True)]
        )


@names
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": torch.zeros(4, 3)}, "x must be a tensor of shape"),
        ({"y": torch.zeros(2, 4, 2)}, "same numbers"),
        ({"y": torch.zeros(2, 4, 3).double()}, "x is torch.float32"),
        ({"x": torch.zeros(2, 4, 3).half()}, "float32 or float64"),
        ({"x": torch.full((2, 4, 3), torch.nan)}, "hold NaN"),
        ({"x_lengths": [4, 5]}, "from 1 to 4"),
        ({"y_lengths": [0, 1]}, "from 1 to 4"),
    ],
)
def test_bad_input_is_named(name, change, message):
    with pytest.raises(ValueError, match=message):
        getattr(nn, name)()(**{"x": torch.zeros(2, 4, 3), "y": torch.zeros(2, 4, 3)} | change)


class Banded(TransportDistance):
    def log_prior(self, n, m):
        offsets = self.time_offsets(n, m)
        return np.where(np.abs(offsets) < 0.5, 3 * offsets, -np.inf)


@backends
@pytest.mark.parametrize(
    "distance", [Banded(cost_scale=20), Banded(cost_scale=20, mass=0.7), TCOT(cost_scale=20)], ids=repr
)
def test_any_transport_distance_gives_a_loss(backend, distance):
    n, m, loss = [6, 4], [5, 7], nn.OPWLoss.from_distance(distance, backend=backend)
    x, y = batch(n), batch(m, seed=1)
    expected = [distance(x[at, : n[at]].detach(), y[at, : m[at]].detach()) for at in range(2)]
    np.testing.assert_allclose(loss(x, y, n, m).detach(), expected, rtol=1e-9)
    assert torch.autograd.gradcheck(lambda x, y: loss(x, y, n, m), (x, y), fast_mode=True)


def test_a_distance_with_its_own_values_gives_no_loss():
    class Doubled(OPW):
        def between(self, x, y):
            return 2 * super().between(x, y)

    with pytest.raises(ValueError, match="of its own"):
        nn.OPWLoss.from_distance(Doubled())


@backends
@pytest.mark.parametrize(("mass", "is_possible"), [(1, [1, 0, 0, 0]), (0.7, [1, 1, 1, 0])])
def test_frames_that_a_band_leaves_without_a_match_give_infinity(backend, mass, is_possible):
    costs = torch.ones(4, 9, 9, dtype=torch.float64, requires_grad=True)
    outside = (torch.arange(9)[:, None] - torch.arange(9)).abs() > 2
    loss = nn.OPWLoss(mass=mass, backend=backend)
    values = loss.from_costs(costs.masked_fill(outside, torch.inf), [9, 9, 6, 9], [9, 6, 9, 2])
    np.testing.assert_allclose(values.detach(), np.where(is_possible, 1, np.inf))
    (gradient,) = torch.autograd.grad(values.sum(), costs)
    np.testing.assert_allclose(gradient.sum(dim=(1, 2)), is_possible, atol=1e-9)
