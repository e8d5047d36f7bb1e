"""Write a page, tables and figures that compare the stored runs."""

from pathlib import Path

from owbench.cli.arguments import Parser


def main(argv: list[str]) -> int:
    parser = Parser("report", __doc__)
    parser.add_output_dir()
    parser.add_key("name", help="only the runs of this experiment (all)")
    parser.add_key("baseline", help="what to compare with, such as pca or distance=dtw (reducer=none)")
    parser.add_key("to", type=Path, help="the folder to write into (OUTPUT_DIR/report)")
    arguments = parser.parse(argv)

    # After parsing, so that --help and a wrong option answer at once.
    from owbench.report.comparisons import DEFAULT_BASELINE, parse_baseline
    from owbench.report.contents import plan_sections
    from owbench.report.studies import read_studies
    from owbench.report.writing import write_report

    studies = read_studies(arguments.output_dir, arguments.name)
    baseline = DEFAULT_BASELINE
    if arguments.baseline is not None:
        baseline = parse_baseline(arguments.baseline, [run for study in studies for run in study.runs])
    sections = plan_sections(studies, baseline)
    page = write_report(sections, arguments.to or arguments.output_dir / "report")

    print(f"{sections[0].title}: {sections[0].facts}")
    for answer in sections[0].answers:
        print(f"  {answer.lead} {answer.rest}")
    print(
        f"\nWrote {page.resolve().as_uri()}\nIts tables and figures are beside it, in tables/ and figures/."
    )
    return 0
