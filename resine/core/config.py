"""What a model is made of. Saved as JSON beside its weights."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelConfig:
    """Sizes of the networks, and how the two stages are joined."""

    sinusoid_slots: int = 160  # per frame in sinusoidal mode
    sinusoid_width: int = 32
    pitch_width: int = 16
    pitch_dilations: tuple[int, ...] = (1, 2, 4, 8)  # in time; one residual block each
    head_width: int = 24
    harmonic_encoder: bool = True  # False leaves a sinusoidal autoencoder
    stop_gradient: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "pitch_dilations", tuple(self.pitch_dilations))
        for name in ("sinusoid_slots", "sinusoid_width", "pitch_width", "head_width"):
            if not isinstance(getattr(self, name), int) or getattr(self, name) < 1:
                raise ValueError(f"{name} must be a positive whole number")
