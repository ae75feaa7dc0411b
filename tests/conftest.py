import os

import pytest


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and "TRITON_INTERPRET" not in os.environ:
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")
