import numpy as np
import pytest
from scipy.special import expit


@pytest.fixture(params=[15, 2, 1], ids=["distinct", "ties", "many ties"])
def predictions(request):
    """Outcomes and somewhat miscalibrated risks, rounded to make ties."""
    rng = np.random.default_rng(request.param)
    x = rng.normal(-1.5, 1.2, 900)
    return rng.random(900) < expit(0.8 * x - 0.5), expit(x).round(request.param).clip(0.005, 0.995)
