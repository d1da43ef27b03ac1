"""The choices of Engel et al. 2020 that a training run may make otherwise."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, get_args

from resine.core.config import ModelConfig
from resine.core.decoding import Neighbourhood
from resine.core.errors import OptionError

# A name is "family/term". Terms that start with "true_" or "pitch/" need labels.
DEFAULT_WEIGHTS: Mapping[str, float] = {
    "spectral/sinusoidal": 1.0,
    "spectral/harmonic": 1.0,
    "consistency/between_stages": 0.3,
    "consistency/true_density": 1.0,
    "consistency/true_transport": 0.002,
    "consistency/true_presence": 0.5,
    "consistency/true_absence": 6.0,
    "consistency/true_sinusoidal_noise": 2.5,
    "consistency/true_harmonic_noise": 3.0,
    "consistency/true_amplitude": 0.02,
    "consistency/true_distribution": 2.0,
    "consistency/true_f0": 0.02,
    "mismatch/two_way": 0.05,
    "mismatch/expected": 6.0,
    "mismatch/voicing": 0.3,
    "prior/harmonic": 0.0,
    "pitch/activations": 1.0,
    "pitch/voicing": 1.0,
    "pitch/refined_f0": 1.0,
    "pitch/refined_voicing": 1.0,
}
FAMILIES = tuple(dict.fromkeys(name.split("/")[0] for name in DEFAULT_WEIGHTS))


@dataclass(frozen=True)
class Switches:
    """None leaves a choice as the starting model has it."""

    stop_gradient: bool | None = None
    harmonic_encoder: bool | None = None
    decoding: Neighbourhood | None = None
    weights: tuple[str, ...] = ()  # "NAME=NUMBER"; a later one wins

    def __post_init__(self) -> None:
        if self.decoding not in (None, *get_args(Neighbourhood)):
            raise OptionError(f"--decoding must be crepe or ddsp, not {self.decoding!r}")
        if not any(self.loss_weights().values()):
            raise OptionError("--weight: every loss has a weight of 0, so nothing would be learned")

    def applied_to(self, config: ModelConfig) -> ModelConfig:
        return replace(config, **{k: v for k, v in self.chosen().items() if k != "weights"})

    def chosen(self) -> dict[str, Any]:
        """The choices that were made, ready for JSON."""
        stated = asdict(self) | {"weights": list(self.weights) or None}
        return {name: value for name, value in stated.items() if value is not None}

    def loss_weights(self) -> dict[str, float]:
        """A term's number is its weight, and a family's scales the default weights of its terms."""
        weights = dict(DEFAULT_WEIGHTS)
        for setting in self.weights:
            name, number = _parsed(setting)
            terms = [term for term in weights if name in (term, term.split("/")[0])]
            if not terms:
                raise OptionError(
                    f"--weight {setting}: no such loss; the families are {', '.join(FAMILIES)}, "
                    f"and the terms {', '.join(weights)}"
                )
            for term in terms:  # The prior is off by default, and 0 cannot be scaled.
                weights[term] = number * (1 if term == name else DEFAULT_WEIGHTS[term] or 1)
        return weights


def _parsed(setting: str) -> tuple[str, float]:
    name, _, text = setting.partition("=")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise OptionError(f"--weight {setting}: write NAME=NUMBER, with a number from 0 up")
    return name.strip(), number
