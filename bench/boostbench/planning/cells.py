"""A cell: one fit, as it is planned and as a result records it."""

from typing import Any

from boostbench.cell.rounds import recorded
from boostbench.data.noise import Noise
from boostbench.data.splits import Split
from boostbench.files import digest
from boostbench.planning.config import Selection
from boostbench.validation import Model


class Cell(Model):
    """A field that is added here needs a default, which stored results then take."""

    dataset: str
    name: str  # of the booster, in tables
    booster: str
    params: dict[str, Any]
    rounds: int
    grid: dict[str, list[Any]]
    selection: Selection | None
    metric: str | None = None  # that chooses from the grid, in place of the costs
    noise: Noise
    seed: int
    split: Split = Split()
    fold: tuple[int, int] | None  # which, of how many
    costs: Any
    device: str
    networks: bool  # whether it trains them
    coarse: bool = False  # whether its curve keeps a few rounds only
    code: str
    gpu_code: str = ""
    libraries: dict[str, str]

    @property
    def title(self) -> str:
        return self.title_under(self.noise.name)

    def title_under(self, condition: str) -> str:
        fold = f", fold {self.fold[0]}" if self.fold else ""
        return f"{self.name} on {self.dataset}, {condition}, seed {self.seed}{fold}"

    def recorded_rounds(self, last: int | None = None) -> list[int]:
        return recorded(last or self.rounds, self.coarse)

    def key(self, data_hash: str) -> str:
        """Names the work. The store adds the device, with its code, and the libraries."""
        unnamed = {"name", "device", "gpu_code", "libraries"}
        return digest(
            self.model_dump(mode="json", exclude=unnamed, exclude_defaults=True), data_hash
        )
