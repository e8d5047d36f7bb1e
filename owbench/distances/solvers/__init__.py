"""The backends of the transport distances. Both give the same values."""

from owbench.distances.solvers.base import Side, Solver
from owbench.distances.solvers.compiled import CompiledSolver
from owbench.distances.solvers.periodic import PeriodicSolver
from owbench.distances.solvers.pot import PotSolver

__all__ = ["BACKENDS", "PeriodicSolver", "Side", "Solver"]

BACKENDS: dict[str, type[Solver]] = {"numba": CompiledSolver, "pot": PotSolver}
