"""Plan the report: which answers, tables and figures each section holds."""

from collections.abc import Sequence

from owbench.report.contents import Options, Section
from owbench.report.figures.looks import Looks
from owbench.report.sections.overall import overall_section
from owbench.report.sections.study import study_section
from owbench.report.studies import Study

__all__ = ["plan_sections"]

# With more data sets than this, drawing each one's figures would take minutes, so they get tables only.
MAX_DATASETS_WITH_FIGURES = 15


def plan_sections(studies: Sequence[Study], options: Options) -> list[Section]:
    """Plan a section for each study, after one that spans them if there are several."""
    looks = Looks([entry for study in studies for entry in study.entries])
    with_figures = len({study.dataset for study in studies}) <= MAX_DATASETS_WITH_FIGURES
    if len(studies) == 1 and options.focus:
        raise ValueError("focus= chooses the scatter plots over data sets, but the runs cover only one.")
    overall = [overall_section(studies, options)] if len(studies) > 1 else []
    return [*overall, *(study_section(study, studies, options, looks, with_figures) for study in studies)]
