"""Plan the report: which answers, tables and figures each section holds."""

from collections.abc import Sequence

from owbench.report.contents import ReportOptions, Section
from owbench.report.curves import method_curves, problem_curves
from owbench.report.sections.overall import overall_section
from owbench.report.sections.study import study_section
from owbench.report.studies import Study
from owbench.words import suggest

__all__ = ["plan_sections"]

# With more data sets than this, drawing each one's figures would take minutes, so they get tables only.
MAX_DATASETS_WITH_FIGURES = 15


def plan_sections(studies: Sequence[Study], options: ReportOptions) -> list[Section]:
    """Plan a section for each study, after one that spans them if there are several."""
    entries = [entry for study in studies for entry in study.entries]
    if options.focus and not options.focused(entries):
        known = dict.fromkeys(entry.label for entry in entries)
        raise ValueError(f"focus={options.focus} names no method. {suggest(options.focus, known)}")
    if options.metric and not any(options.metric in entry.metrics for entry in entries):
        known = dict.fromkeys(
            name for entry in entries for name in entry.metrics if not name.endswith("_std")
        )
        raise ValueError(f"No run measured {options.metric!r}. {suggest(options.metric, known)}")
    within = {study: list(method_curves(study, options.display)) for study in studies}
    across = list(problem_curves(studies, options.display))
    levels = {study for curves in across if curves.key == "perturbation.level" for study in curves.studies}
    is_small = len({study.dataset for study in studies}) <= MAX_DATASETS_WITH_FIGURES
    sections = [overall_section(studies, options, within, across, is_small)] if len(studies) > 1 else []
    sections += [study_section(s, studies, options, within[s], is_small, s in levels) for s in studies]
    return sections
