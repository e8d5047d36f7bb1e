"""What owbench assumes beneath MLflow's public interface. test_ui.py holds the same for its pages."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import owbench
from owbench.tracking import internals
from owbench.tracking.store import Store


def test_no_other_file_goes_beneath_the_public_interface():
    private = re.compile(r"mlflow\.(store|server|utils|tracking)\b|_tracking_client|\.execute\(|signature\._")
    files = Path(owbench.__file__).with_name("tracking").glob("*.py")
    found = {file.name for file in files if private.search(re.sub(r"getLogger.*", "", file.read_text()))}
    assert found == {"internals.py"}


@pytest.mark.slow
def test_the_tables_say_what_the_client_says(folder):
    folder.log(folder.save("a"), folder.save("b"))
    folder.client.delete_run(folder.run("b").info.run_id)
    created, shown = internals.survey(folder.tracker.store.file)
    assert created == folder.client.get_experiment("0").creation_time
    assert shown == {("owbench", "a", folder.run("a").data.tags["owbench.attempt"])}


@pytest.mark.slow
def test_a_store_that_is_deleted_under_a_running_program_is_filled_again(folder):
    folder.log(folder.save("a"))
    key = folder.tracker.store.key
    shutil.rmtree(folder.records.root)
    assert folder.log(folder.save("b"))
    assert folder.tracker.store.key != key
    assert {identity for _, identity, _ in internals.survey(Store(folder.records.root).file)[1]} == {"b"}


@pytest.mark.slow
def test_mlflow_has_the_hooks_that_are_set():
    from mlflow.models import Model, ModelSignature
    from mlflow.types import ColSpec, Schema
    from mlflow.utils import request_utils

    signature = ModelSignature(Schema([ColSpec("double")]))
    internals.leave_input_unchecked(signature)
    assert Model(signature=signature).to_dict()["is_signature_from_type_hint"]
    assert hasattr(request_utils, "Retry")


@pytest.mark.slow
def test_with_nothing_to_log_mlflow_is_not_imported(folder):
    folder.log(folder.save("a"))
    program = """import sys
from owbench.results.records import Records
from owbench.tracking.sync import Tracker
tracker = Tracker(Records(sys.argv[1]), print)
assert tracker.sync(tracker.records.folders())
print(tracker.closing_lines("owbench", ""), {"mlflow", "sqlalchemy"} & sys.modules.keys())"""
    printed = subprocess.check_output([sys.executable, "-c", program, folder.records.root], text=True)
    assert printed == "['Open them in MLflow (experiment owbench) with: owbench ui'] set()\n"
