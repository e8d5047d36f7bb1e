"""Running the checks that apply to a component."""

import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path

from owbench.adapters.components import adapt
from owbench.checks import arrays, conventions, distances, labels, others  # noqa: F401
from owbench.checks.subject import ContractError, Subject
from owbench.checks.suite import CHECKS, Check
from owbench.registry import Component


@dataclass(frozen=True)
class Finding:
    """The outcome of one check.

    Parameters
    ----------
    check : str
        The check's name.
    passed : bool
        Whether the component passed it.
    advice : str, default=""
        For a failed check, what happened and how to fix it.

    Examples
    --------
    >>> from owbench.registry import get
    >>> check_component(get("metric", "log_loss"))[0]
    Finding(check='parameters', passed=True, advice='')
    """

    check: str
    passed: bool
    advice: str = ""


def check_component(component: Component) -> list[Finding]:
    """Run the contract suite on a registered component.

    Parameters
    ----------
    component : Component
        The component, such as ``owbench.registry.get("distance", "dtw")``.

    Returns
    -------
    list of Finding
        The outcome of each check that applies. The list ends early if a basic check fails.
    """
    (subject, checks), findings = applicable(component), []
    for check in checks:
        findings.append(run_check(check, subject))
        if check.is_essential and not findings[-1].passed:
            break
    return findings


def applicable(component: Component) -> tuple[Subject, list[Check]]:
    """Prepare a component, and list the checks that apply to it, the essential ones first."""
    subject = Subject(adapt(component))
    checks = [check for check in CHECKS if check.applies(subject)]
    return subject, sorted(checks, key=lambda check: not check.is_essential)


def run_check(check: Check, subject: Subject) -> Finding:
    """Run one check, and turn whatever goes wrong into advice."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            check.run(subject)
    except ContractError as failure:
        seen = str(failure)
    except (Exception, SystemExit) as error:
        seen = _describe(error, subject.component.file)
    else:
        return Finding(check.name, True)
    return Finding(check.name, False, f"{seen} {check.advice}")


def _describe(error: BaseException, file: str) -> str:
    """The error, and the last line of the component's own file that led to it."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" at {Path(file).name}:{lines[-1]}" if lines else ""
    message = str(error).strip().partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}{place}: {message}."
