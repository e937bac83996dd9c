"""The weights of the cut evidence and of a candidate's gain, in log-odds.

They were fitted to public images with published outlines and to simulated colonies, with every
sign held to the one that the cue's meaning gives it.
"""

from cellsieve.engine.mamle.cuts import Cues
from cellsieve.engine.mamle.settings import Modality
from cellsieve.engine.mamle.shape import Terms

CUT_WEIGHTS: dict[Modality, Cues] = {
    "fluorescence": Cues(prior=-8.4, odd_saddle=3.0, odd_valley=2.2, valley=1.9, gap=1.5, neck=0.3),
    "phase": Cues(prior=-9.4, saddle=2.0, odd_saddle=3.3, odd_valley=2.2, valley=5.1),
    "membrane": Cues(prior=-8.2, saddle=1.3, odd_valley=0.2, valley=0.6, gap=7.1, neck=2.8),
    "brightfield": Cues(
        prior=-9.1, saddle=1.3, odd_saddle=1.7, odd_valley=1.4, valley=1.5, neck=1.0
    ),
}

# A frame's gain weights are the sum of three: the common ones, ...
GAIN_WEIGHTS = Terms(
    cell=8.3,
    area=4.2,
    seam=0.4,
    cut=-2.1,
    tear=-2.5,
    kink=-2.4,
    small=-6.7,
    wide=-5.0,
    thin=-0.7,
    ragged=-1.8,
    thick=-3.5,
    dim=-4.2,
    slender=1.7,
    sharp=6.1,
)
# ...these as far as its cells are round, ...
ROUND_WEIGHTS = Terms(
    cell=14.0,
    cut=-1.9,
    waist=-4.0,
    large=-11.0,
    ragged=-5.3,
    thick=3.5,
    dim=-3.3,
    slender=-5.9,
    sharp=-6.7,
)
# ...and its modality's.
MODALITY_WEIGHTS: dict[Modality, Terms] = {
    "fluorescence": Terms(cell=3.1, cut=-1.4, tear=-0.6, wide=5.0, dim=-5.7),
    "phase": Terms(cell=8.3, tear=-0.8, waist=-1.9, kink=1.7, small=-6.1, blurred=-3.8, sharp=7.8),
    "membrane": Terms(
        tear=0.8, kink=-1.2, wide=-5.9, thin=-6.4, ragged=-1.7, dim=4.2, slender=3.3, sharp=-9.4
    ),
    "brightfield": Terms(
        cut=1.1,
        border=-8.5,
        small=6.7,
        thin=-7.9,
        ragged=1.8,
        blurred=-6.0,
        dim=-5.3,
        slender=4.0,
        sharp=4.2,
    ),
}
