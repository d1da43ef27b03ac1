# The one list of public names; lazy_loader reads it.
from .analyses import from_analysis as from_analysis
from .analyses import to_analysis as to_analysis
from .effects import Mix as Mix
from .effects import ModulatedDelay as ModulatedDelay
from .filters import FIRFilter as FIRFilter
from .group import ProcessorGroup as ProcessorGroup
from .harmonic import Harmonic as Harmonic
from .noise import FilteredNoise as FilteredNoise
from .processor import Effect as Effect
from .processor import Synthesizer as Synthesizer
from .processor import exp_sigmoid as exp_sigmoid
from .reverbs import ExpDecayReverb as ExpDecayReverb
from .reverbs import FilteredNoiseReverb as FilteredNoiseReverb
from .reverbs import Reverb as Reverb
from .sinusoids import SinusoidBank as SinusoidBank
from .wavetable import Wavetable as Wavetable
