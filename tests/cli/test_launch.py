import pytest

from tests.cli.bench import TINY

SWEEP = f"-m {TINY} reducer=noted dim=1,2 distance=gap metric=threads"
THREADS = """
from threadpoolctl import threadpool_info
from owbench import register
from owbench.threads import thread_count

@register("metric", "threads")
def threads(y_true, y_pred):
    return max(thread_count(-1), *(pool["num_threads"] for pool in threadpool_info()))
"""


@pytest.mark.slow
@pytest.mark.usefixtures("workers")
def test_joblib_gives_the_serial_metrics_and_survives_a_dead_worker(bench):
    from joblib import cpu_count

    bench.add_probes()
    bench.write("plugins/threads.py", THREADS)
    launcher = "hydra/launcher=joblib hydra.launcher.n_jobs=2"
    failures = bench.run(f"{SWEEP} {launcher} distance.fault=null,raise", status=1).out.partition(
        "Failed (2)"
    )[2]
    assert failures.count("a loose wire") == 2
    assert sorted(run.info.status for run in bench.runs()) == ["FAILED"] * 2 + ["FINISHED"] * 2
    assert bench.fits() == 1
    parallel = {result.name: result.metrics for result in bench.results()}
    assert all(metrics["threads"] <= max(1, cpu_count() // 2) for metrics in parallel.values())

    bench.run(f"{SWEEP} force=true")
    for result in bench.results():
        assert result.metrics | {"threads": 0} == pytest.approx(parallel[result.name] | {"threads": 0})

    ended = bench.run(f"{SWEEP} {launcher} dim=3 distance.fault=null,crash", status=1)
    assert "fault=crash: The launcher joblib gave up" in ended.out.partition("Failed (1)")[2]
    assert len(bench.records()) == 3
