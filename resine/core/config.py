"""What a model is made of. Saved as JSON beside its weights."""

from dataclasses import dataclass
from typing import get_args

from resine.core.decoding import Neighbourhood

_SIZES = ("_slots", "_width")


@dataclass(frozen=True)
class ModelConfig:
    """Sizes of the networks, and how the two stages are joined."""

    sinusoid_slots: int = 160  # per frame in sinusoidal mode
    sinusoid_width: int = 32
    pitch_width: int = 16
    pitch_dilations: tuple[int, ...] = (1, 2, 4, 8, 2, 1)  # in 20 ms steps; one residual block each
    refiner_width: int = 64
    head_width: int = 24
    harmonic_encoder: bool = True  # False leaves a sinusoidal autoencoder
    stop_gradient: bool = True
    decoding: Neighbourhood = "crepe"  # f0 is the mean of CREPE's nine bins, or of ddsp's ten

    def __post_init__(self) -> None:
        object.__setattr__(self, "pitch_dilations", tuple(self.pitch_dilations))
        sizes = {name: [value] for name, value in vars(self).items() if name.endswith(_SIZES)}
        for name, values in (sizes | {"pitch_dilations": self.pitch_dilations or [0]}).items():
            if not all(isinstance(value, int) and value >= 1 for value in values):
                raise ValueError(f"{name} takes positive whole numbers only")
        if self.decoding not in get_args(Neighbourhood):
            raise ValueError(f"decoding must be crepe or ddsp, not {self.decoding!r}")
