"""Puts copies of a run's files into the folder that the user gave Hydra for the job."""

import shutil
from pathlib import Path

from owbench.cli.console import shown, warn

# Lists the copies, so that the next job in this folder replaces them and nothing else.
COPY_LIST = ".owbench-files"


def copy_run(run_folder: Path | None, job_folder: Path) -> None:
    """Replace the copies of an earlier run's files with this run's. The user's own files are kept.

    Parameters
    ----------
    run_folder : Path or None
        The folder of the run or of its failure. A skipped job has none.
    job_folder : Path
        Hydra's folder for the job. If it contains `run_folder`, nothing is copied.
    """
    if run_folder and run_folder.is_relative_to(job_folder.resolve()):
        return
    listing = job_folder / COPY_LIST
    earlier = listing.read_text("utf-8").splitlines() if listing.exists() else []
    for file in job_folder.iterdir():
        if file.name in earlier:
            file.unlink(missing_ok=True)
    files = [file for file in run_folder.glob("[!.]*") if file.is_file()] if run_folder else []
    taken = [file for file in files if (job_folder / file.name).exists()]
    for file in taken:
        warn(f"{shown(job_folder / file.name)} is not owbench's, so it is kept. The run's is {shown(file)}.")
    copies = [file for file in files if file not in taken]
    listing.write_text("".join(f"{file.name}\n" for file in copies), "utf-8")
    for file in copies:
        shutil.copyfile(file, job_folder / file.name)
