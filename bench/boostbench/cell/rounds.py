"""Which rounds of a curve are kept."""


def recorded(rounds: int) -> list[int]:
    """The rounds that a curve keeps: those with at most two significant digits, and the last."""
    steps = (10**power for power in range(len(str(rounds))))
    return sorted(
        {n for step in steps for n in range(step, min(100 * step, rounds), step)} | {rounds}
    )
