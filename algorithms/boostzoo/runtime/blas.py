"""Matrix products whose last bits do not depend on the number of cores."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # finding them takes longer than a small fit's round


def one_thread() -> AbstractContextManager[Any]:
    return _libraries().limit(limits=1, user_api="blas")
