"""Compile the kernels that some trees would launch, for the card whose architecture is given.

Triton needs no card for this, and its compiler refuses much that its interpreter allows. It prints
each kernel's name with the number of its variants, after each tree.
"""

import json
import sys
from functools import partialmethod

import numpy as np
import triton
from triton.backends.compiler import GPUTarget

from boostzoo.trees.backend import Entries
from boostzoo.trees.criteria import Gini, Signs
from boostzoo.trees.cuda import cuts, kernels
from boostzoo.trees.cuda.backend import CudaBackend
from pretend_card import pretend_card

KERNELS = kernels.add_entries, kernels.find_cuts, kernels.route, kernels.descend
COMPILED = {kernel.__name__: set() for kernel in KERNELS}


class Driver:
    def get_current_target(self):
        return GPUTarget("cuda", int(sys.argv[1]), 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0


def compile_only(kernel, *args, launch, warmup, **kwargs):
    compiled = launch(kernel, *args, warmup=True, **kwargs)
    assert compiled.asm["cubin"]
    COMPILED[kernel.__name__].add(compiled.hash)
    if kernel is kernels.find_cuts:
        assert "fma." not in compiled.asm["ptx"]


def grow(criterion, n_rows, n_features, depth):
    backend, random = CudaBackend(), np.random.default_rng(0)
    codes = backend.put(random.integers(0, 65, (n_rows, n_features), np.uint16))
    if isinstance(criterion, Gini):
        entries = Entries(None, backend.put(np.arange(n_rows) % 3), backend.put(np.ones(n_rows)))
    else:
        entries = Entries(None, None, backend.put(np.ones((n_rows, criterion.n_labels))))
    grower = backend.grower(codes, np.r_[64, np.zeros(n_features - 1, int)], criterion)
    backend.descend(grower.grow(entries, depth, 1.0, seed=0).splits, codes)
    print(json.dumps({name: len(variants) for name, variants in COMPILED.items()}))


triton.runtime.driver.set_active(Driver())
triton.JITFunction.run = partialmethod(compile_only, launch=triton.JITFunction.run)
cuts.HISTOGRAM_BYTES = 100_000  # a few nodes to a batch
with pretend_card():
    grow(Gini(3), n_rows=48, n_features=2, depth=1)
    grow(Gini(3), n_rows=101, n_features=33, depth=5)
    grow(Signs(26), n_rows=101, n_features=33, depth=2)
