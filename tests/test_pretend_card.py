"""The pretend card refuses what a real one would, and counts what would make the host wait."""

import numpy as np
import pytest
import torch


@pytest.fixture
def there(pretend):
    return torch.arange(4.0, device="cuda")


@pytest.mark.parametrize(
    "fault",
    [
        np.exp,
        np.asarray,
        lambda there: there.numpy(),
        lambda there: there * np.ones(4),
        lambda there: there + torch.ones(4),
        lambda there: torch.cat([there, torch.ones(1)]),
        lambda there: there[np.arange(2)],
        lambda there: there.sum(dim=0, keepdim=True).max(dim=0).values.numpy(),
    ],
)
def test_numpy_and_host_operands_are_refused(fault, there):
    with pytest.raises((TypeError, RuntimeError), match=r"cuda:0 device type|same device"):
        fault(there)


@pytest.mark.parametrize(
    ("work", "read_backs"),
    [
        (lambda there: (2 * there[1:] + torch.tensor(1)).cumsum(0)[there[:2].long()], 0),
        (lambda there: float(there.sum()), 1),
        (lambda there: there.cpu().numpy(), 1),
        (lambda there: there[there > 1], 1),
        (lambda there: there.nonzero(), 1),
        (lambda there: max(there.min(), there.max()).item(), 2),
    ],
)
def test_read_backs_are_counted(work, read_backs, there, pretend):
    work(there)
    assert pretend.read_backs == read_backs
