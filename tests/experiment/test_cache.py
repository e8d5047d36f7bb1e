import os
import threading
import time

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from owbench.experiment import cache as caching
from owbench.experiment.cache import SUFFIX, StageCache


def fail():
    raise AssertionError("computed again")


def test_the_least_recently_used_entries_go_first(tmp_path):
    for age, key in enumerate("abc"):
        StageCache(tmp_path, 3500, "first").get(key, lambda: bytes(1000))
        os.utime(tmp_path / f"{key}{SUFFIX}", (age, age))
    cache = StageCache(tmp_path, 3500, "second")
    assert cache.get("a", fail) == bytes(1000)
    cache.get("d", lambda: bytes(1000))
    cache.get("too large", lambda: bytes(4000))
    assert sorted(path.stem for path, _ in cache.entries()) == ["a", "c", "d"]


def test_one_changed_byte_is_noticed(tmp_path):
    StageCache(tmp_path, 1e6, "first").get("key", lambda: b"value")
    file = tmp_path / f"key{SUFFIX}"
    file.write_bytes(file.read_bytes().replace(b"value", b"vague"))
    assert StageCache(tmp_path, 1e6, "second").get("key", lambda: b"fresh") == b"fresh"


def test_force_shares_entries_only_within_its_command(tmp_path):
    StageCache(tmp_path, 1e6, "first").get("key", lambda: "old")
    assert StageCache(tmp_path, 1e6, "second", force=True).get("key", lambda: "new") == "new"
    assert StageCache(tmp_path, 1e6, "second", force=True).get("key", fail) == "new"


def test_what_cannot_be_pickled_is_still_shared_in_memory(tmp_path):
    cache = StageCache(tmp_path, 1e6, "first")
    value = cache.get("key", lambda: lambda: 1)
    assert cache.get("key", fail) is value
    assert cache.entries() == []


def test_of_several_that_want_an_entry_at_once_one_computes_it(tmp_path):
    calls = []

    def compute():
        calls.append(1)
        time.sleep(0.1)

    threads = [
        threading.Thread(target=StageCache(tmp_path, 1e6, "one").get, args=("key", compute)) for _ in "abc"
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert calls == [1]


def test_compiling_is_not_counted_as_work(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(event, "timer", lambda: now[0])
    monkeypatch.setattr(caching._compiling, "_duration", 0.0, raising=False)
    with global_compiler_lock:
        now[0] += 5
    now[0] += 2
    assert caching.work_seconds() == 2
