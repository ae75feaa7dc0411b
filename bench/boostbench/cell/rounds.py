"""Which rounds of a curve are kept."""


def recorded(rounds: int, coarse: bool = False) -> list[int]:
    """Those with at most two significant digits or, if coarse, 1, 2, 5, 10...; and the last."""
    leading = (1, 2, 5) if coarse else range(1, 100)
    kept = {digits * 10**power for digits in leading for power in range(len(str(rounds)))}
    return sorted({n for n in kept if n < rounds} | {rounds})
