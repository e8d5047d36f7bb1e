"""A thread pool for kernels that release the GIL, which Ctrl-C can stop."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

__all__: list[str] = []

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


@cache
def _usable_cores() -> int:
    from joblib import cpu_count  # knows of affinity and container quotas

    return cpu_count()


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: -1 is every core that this process may use, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for all cores; got {n_jobs!r}.")
    if n_jobs > 0:
        return int(n_jobs)
    cores = _usable_cores()
    # joblib's workers and Slurm's jobs get their share of the machine through these.
    for variable in ("NUMBA_NUM_THREADS", "SLURM_CPUS_PER_TASK"):
        cores = min(cores, int(os.environ.get(variable) or cores))
    return max(1, cores + 1 + int(n_jobs))


def map_threads(
    work: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    n_jobs: int | None,
    on_done: Callable[[Outcome], Any] = lambda outcome: None,
    interrupt: Callable[[], Any] | None = None,
) -> list[Outcome]:
    """`work` over `tasks`, in order. An error or Ctrl-C waits only for the running tasks.

    `interrupt` should make those end early. Given one, even a single task runs in a thread of its own,
    because Python sees no signal while the main thread is in compiled code.
    """
    tasks = list(tasks)
    threads = min(thread_count(n_jobs), len(tasks))
    if threads <= 1 and interrupt is None:
        outcomes = []
        for task in tasks:
            outcomes.append(work(task))
            on_done(outcomes[-1])
        return outcomes
    pool = ThreadPoolExecutor(max(threads, 1))
    try:
        futures = [pool.submit(work, task) for task in tasks]
        for future in as_completed(futures):
            on_done(future.result())
        return [future.result() for future in futures]
    except BaseException:
        if interrupt is not None:
            interrupt()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
