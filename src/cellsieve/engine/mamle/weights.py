"""The weights of the cut evidence and of a candidate's gain, in log-odds.

They were fitted to public images with published outlines and to simulated colonies, with every
sign held to the one that the cue's meaning gives it.
"""

from cellsieve.engine.mamle.cuts import Cues
from cellsieve.engine.mamle.settings import Modality
from cellsieve.engine.mamle.shape import Terms

CUT_WEIGHTS: dict[Modality, Cues] = {
    "fluorescence": Cues(prior=-6.6, odd_saddle=3.4, odd_valley=1.9, valley=1.3, gap=0.8, neck=0.2),
    "phase": Cues(prior=-9.3, saddle=2.9, odd_saddle=1.9, odd_valley=2.7, valley=3.2, neck=0.4),
    "membrane": Cues(prior=-6.9, saddle=1.4, odd_valley=0.1, valley=0.6, gap=5.7, neck=2.7),
    "brightfield": Cues(
        prior=-8.2, saddle=1.4, odd_saddle=1.8, odd_valley=1.3, valley=1.7, neck=0.9
    ),
}

# A frame's gain weights are the sum of three: the common ones, ...
GAIN_WEIGHTS = Terms(
    cell=4.1,
    area=4.9,
    seam=0.7,
    cut=-1.7,
    tear=-2.0,
    kink=-2.5,
    border=-1.7,
    small=-8.6,
    wide=-9.3,
    thin=-1.1,
    ragged=-1.2,
    thick=-2.7,
    blurred=-6.3,
    sharp=4.3,
)
# ...these as far as its cells are round, ...
ROUND_WEIGHTS = Terms(
    cell=11.3, area=-0.8, cut=-0.7, small=-0.8, large=-9.1, wide=2.5, blurred=-7.4, sharp=0.9
)
# ...and its modality's.
MODALITY_WEIGHTS: dict[Modality, Terms] = {
    "fluorescence": Terms(cell=1.5, area=1.2, seam=0.4, cut=-0.1, border=-0.1, small=1.4, wide=3.6),
    "phase": Terms(
        cell=5.2, area=-0.3, seam=-0.2, cut=-0.2, border=1.3, small=1.9, wide=-0.2, sharp=4.8
    ),
    "membrane": Terms(
        cell=1.7, area=0.6, seam=-0.1, border=-1.2, small=-7.0, wide=-3.5, sharp=-6.9
    ),
    "brightfield": Terms(
        cell=-1.9, area=1.3, seam=0.1, cut=0.3, border=-5.0, small=-3.1, wide=-4.0, sharp=2.7
    ),
}
