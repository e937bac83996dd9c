"""The weights of the cut evidence and of a candidate's gain, in log-odds.

They were fitted to public images with published outlines and to simulated colonies, with every
sign held to the one that the cue's meaning gives it.
"""

from cellsieve.engine.mamle.cuts import Cues
from cellsieve.engine.mamle.settings import Modality
from cellsieve.engine.mamle.shape import Terms

CUT_WEIGHTS: dict[Modality, Cues] = {
    "fluorescence": Cues(prior=-7.5, odd_saddle=2.8, odd_valley=2.2, valley=1.8, gap=1.0, neck=0.6),
    "phase": Cues(prior=-8.9, saddle=2.2, odd_saddle=2.0, odd_valley=2.6, valley=3.6, neck=0.4),
    "membrane": Cues(prior=-7.3, saddle=1.5, valley=0.2, gap=6.6, neck=2.8),
    "brightfield": Cues(
        prior=-9.0, saddle=1.3, odd_saddle=1.7, odd_valley=1.4, valley=1.6, neck=0.9
    ),
}

# A frame's gain weights are the sum of three: the common ones, ...
GAIN_WEIGHTS = Terms(
    cell=7.2,
    area=4.5,
    seam=0.5,
    cut=-1.8,
    tear=-2.2,
    kink=-1.8,
    border=-0.5,
    small=-7.4,
    wide=-9.8,
    thin=-5.8,
    ragged=-2.8,
    thick=-0.5,
    blurred=-3.8,
    dim=-5.5,
    slender=2.1,
    sharp=6.3,
)
# ...these as far as its cells are round, ...
ROUND_WEIGHTS = Terms(cell=14.9, waist=-4.2, kink=-1.7, large=-9.6, dim=-3.8, slender=-6.5)
# ...and its modality's.
MODALITY_WEIGHTS: dict[Modality, Terms] = {
    "fluorescence": Terms(cell=5.2, tear=-0.7, wide=6.2),
    "phase": Terms(cell=6.8, tear=-0.5, waist=-1.7, thin=5.7, dim=2.4, sharp=9.6),
    "membrane": Terms(tear=0.7, kink=-1.1, slender=1.8, sharp=-5.3),
    "brightfield": Terms(border=-8.7, ragged=2.8, blurred=-3.2, dim=-3.0, slender=2.9),
}
