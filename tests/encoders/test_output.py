import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from owbench import encoders
from owbench.reducers import PCA

WIDE = np.random.default_rng(0).normal(size=(20, 4, 2048))
MATRIX_ENCODERS = [encoders.LogCovariance(), encoders.KernelizedCovariance(), encoders.KerRP()]


class Repeat(encoders.Encoder):
    def transform_one(self, x):
        return np.repeat(x[0, 0], 10**5)


@pytest.mark.parametrize(
    ("encoder", "X", "message"),
    [
        *[(encoder, WIDE, "2,048 features.*limit is 1,500.*reducer=pca") for encoder in MATRIX_ENCODERS],
        (encoders.LogCovariance(), np.ones((2500, 1, 500)), "2.3 GiB, over the limit of 2 GiB"),
        (encoders.MotionCovariance(n_axes=1000), WIDE, "Lower n_axes"),
        (encoders.MotionCovariance(), np.ones((2, 2, 20_000)), "at most 16,384"),
        (encoders.RandomConvolutions(n_filters=10**7), WIDE[:, :, :2], "Lower n_filters"),
        (encoders.RandomConvolutions(n_harmonics=10**5), WIDE[:, :, :2], "n_harmonics"),
        (Repeat(), np.ones((3000, 1, 1)), "100,000 values for each of 3,000 sequences"),
    ],
)
def test_too_large_an_output_is_refused_before_it_is_allocated(encoder, X, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            encoder.fit_transform(X)
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()


def test_the_remedy_works():
    X = WIDE[:, :, :1501]
    assert make_pipeline(PCA(50), encoders.LogCovariance()).fit_transform(X).shape == (20, 1275)


CAPPED = """
import resource
import numpy as np
from owbench.encoders import LogCovariance

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
print(LogCovariance().transform(np.random.default_rng(0).normal(size=(320, 5, 390))).shape)
LogCovariance().transform(np.ones((200, 5, 2048)))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap needs Linux.")
def test_under_a_memory_cap_skeletons_are_encoded_and_2048_features_are_refused():
    ended = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True, check=False)
    assert ended.stdout == "(320, 76245)\n"
    assert ended.stderr.splitlines()[-1].startswith("ValueError: LogCovariance would turn 2,048 features")


@pytest.mark.parametrize(
    "encoder",
    [
        *MATRIX_ENCODERS,
        encoders.MotionCovariance(),
        encoders.RandomConvolutions(n_filters=5),
        encoders.RankPooling(),
    ],
)
def test_encoders_give_data_frames_on_request(encoder):
    X = WIDE[:, :, :3]
    table = type(encoder)(**encoder.get_params()).set_output(transform="pandas").fit_transform(X)
    np.testing.assert_array_equal(table, encoder.fit_transform(X))
    assert table.columns[1] == f"{type(encoder).__name__.lower()}1"
