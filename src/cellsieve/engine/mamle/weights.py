"""The weights of the cut evidence and of a candidate's gain, in log-odds.

They were fitted to public images with published outlines and to simulated colonies, with every
sign held to the one that the cue's meaning gives it.
"""

from cellsieve.engine.mamle.cuts import Cues
from cellsieve.engine.mamle.settings import Modality
from cellsieve.engine.mamle.shape import Terms

CUT_WEIGHTS: dict[Modality, Cues] = {
    "fluorescence": Cues(prior=-7.5, odd_saddle=2.7, odd_valley=2.4, valley=1.8, gap=1.0, neck=0.5),
    "phase": Cues(prior=-9.5, saddle=2.1, odd_saddle=2.4, odd_valley=2.3, valley=4.6, gap=0.1),
    "membrane": Cues(
        prior=-8.1, saddle=1.2, odd_saddle=0.1, odd_valley=0.2, valley=0.6, gap=6.5, neck=2.9
    ),
    "brightfield": Cues(
        prior=-9.1, saddle=1.3, odd_saddle=1.7, odd_valley=1.4, valley=1.5, neck=1.0
    ),
}

# A frame's gain weights are the sum of three: the common ones, ...
GAIN_WEIGHTS = Terms(
    cell=7.7,
    area=4.5,
    seam=0.4,
    cut=-1.8,
    tear=-2.4,
    kink=-1.3,
    small=-5.0,
    wide=-6.6,
    thin=-2.3,
    ragged=-2.2,
    thick=-1.5,
    blurred=-3.8,
    dim=-5.6,
    slender=2.9,
    sharp=6.2,
)
# ...these as far as its cells are round, ...
ROUND_WEIGHTS = Terms(
    cell=12.7, cut=-1.6, waist=-4.5, large=-10.6, ragged=-5.0, thick=1.5, slender=-6.0, sharp=-4.4
)
# ...and its modality's.
MODALITY_WEIGHTS: dict[Modality, Terms] = {
    "fluorescence": Terms(cell=4.0, tear=-0.6, wide=4.9, blurred=3.0, dim=-6.8),
    "phase": Terms(cell=6.1, waist=-1.5, small=-4.8, slender=-1.8, sharp=7.8),
    "membrane": Terms(tear=0.5, kink=-1.7, small=-8.2, blurred=3.8, dim=3.9, sharp=-7.0),
    "brightfield": Terms(
        kink=-0.9, border=-7.6, thin=-4.5, ragged=2.2, blurred=-4.3, dim=-4.3, slender=2.5
    ),
}
