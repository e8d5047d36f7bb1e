"""The contract suite: what every component must do, with advice where it does not."""

from owbench.checks.cases import parametrize_with_checks
from owbench.checks.running import Finding, check_component

__all__ = ["Finding", "check_component", "parametrize_with_checks"]
