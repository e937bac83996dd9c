"""Every hand-set number in AGITA, with its unit and its reason.

Units
-----
radii
    Multiples of the radius of the nucleus or candidate at hand.
contrast
    Share of an object's height above its surroundings.
frame contrast
    Share of the height of the frame's typical object above its background.
log
    A difference of natural logarithms: 0.3 is a factor of 1.35.
odds
    Log odds.

Compiled loops take these numbers as arguments, because numba's cache would not notice an edit here.
"""

# Memory

BYTES_PER_VOXEL = {"default": 60, "paper": 80}  # by preset: measured peaks, for the smallest nuclei
TILED_BYTES = 2_000_000_000  # the measured peak of the tiles in hand, rounded up
TILE_VOXELS = 2**25  # in a window: two at a time stay within that
TILE_NUCLEI = 7_000  # of the smallest size fill a window: bounds the candidates, at some kB each
FEWEST_TILES = 6  # two windows are in hand at once, so fewer would cost time and save little memory
TILE_HALO = 2.5  # radii of the largest size: holds a long nucleus, and the blur around its rays
STRIP = 128  # candidates whose neighbours are sought at once
BATCH = 1024  # candidates fitted or described at once: their temporary arrays then stay small

# Matching an image to a model when only one of them has a voxel size

ZOOM_FRAMES = 5  # frames whose object width is measured; their median ignores an odd one
ZOOM_TOLERANCE = 1.4  # factor: a smaller difference in width is taken to be biological

# Refusing a voxel size that cannot be true

SUSPECT_RATIO = 3.0  # factor: a voxel size nearer than this to the model's needs no trial
FEWEST_PIXELS_ACROSS = 2.0  # px: a narrower nucleus cannot be told from noise
TRIAL_SHAPE = (48, 512, 512)  # voxels in the middle of a frame on which both sizes are tried
TRIAL_NUCLEI = 5  # nucleus widths tried, if that is more
MORE_COVER = 3.0  # factor: a true size covers about as much as the model's, a wrong one a tenth
LEAST_COVER = 0.01  # of the trial: with less in nuclei, it shows nothing

# Preprocess: the frame's statistics

STATS_PATCH = 4  # px a side: averaging over patches hides noise and hot pixels
STATS_PROBES = 30_000  # patches: enough for a steady quantile
BACKGROUND_QUANTILE = 0.05  # of the patches: still background in a crowded frame
BRIGHTEST_SKIPPED = 100  # patches, and at most 1 in 20: a speck of dirt must not set the contrast
FOREGROUND_LEVEL = 0.4  # frame contrast: brighter patches count as objects
FINE_NOISE_QUANTILE = 0.9  # high, because most differences are 0 when photons are sparse
COARSE_NOISE_QUANTILE = 0.3  # low, because differences between patches also see nuclei
NARROW_OBJECTS = 16  # px wide: the chequerboards that measure noise also see narrower objects
DARKEST_QUANTILES = (0.02, 0.15)  # of the patches: still background in a crowd of such objects
DARKEST_NOISE_MARGIN = 2.0  # factor: photon noise is skewed, so the darkest patches understate it

# Propose: seeds

SCALE_STEP = 1.35  # factor between searched radii: the ellipsoid fit covers the gap
SEARCH_QUANTILES = (0.05, 0.95)  # of the samples' radii: the search ignores an outlier
SEARCH_RANGE = (0.65, 1.25)  # times those radii; low, as a metaphase plate is found by its width
EDGE_BLUR = 0.13  # radii: removes noise and leaves the edge sharp
EDGE_STEP = 0.25  # radii: the coarsest voxel that still resolves that blur
BLOB_BLUR = 0.45  # radii: the Laplacian then peaks at centres, and not on chromatin
BLOB_STEP = 0.4  # radii: the coarsest voxel that still resolves that blur
BLOB_MIN_SNR = 5.0  # noise deviations: pure noise almost never peaks this high
BLOB_MIN_CONTRAST = 0.02  # frame contrast: the limit in an image with no noise
SEED_THRESHOLDS = (0.25, 0.6)  # frame contrast: one for dim nuclei, one to part bright ones
LARGEST_PIECE = 1.7  # of the largest searched radius: a larger thresholded piece is a clump
CORE_RADII = (0.75, 1.4)  # searched radii: other discs in a mask belong to another scale
PLATE_SEED = 0.5  # of the smallest searched radius: a piece this small may be an unclicked plate
SLIVER_SEED = 0.2  # the same for a piece at the border, which may be the end of any nucleus
FEWEST_SEED_VOXELS = 12  # noise crosses a threshold in thousands of smaller pieces

# Propose: the halves of what may be two nuclei

NECK_WIDTH = 0.2  # radii: rays that end this near a plane count towards its waist
NECK_VALLEY = 0.3  # radii of waist that a valley as deep as the contrast counts for
MIN_NECK = 0.08  # radii: a shallower waist is noise
PAIR_ELONGATION = 1.5  # length over width: a longer candidate is halved even without a waist
PAIR_EDGES = 0.5  # share of rays: a candidate with fewer edges is no pair, but a part of a clump
PAIR_RADIUS = 1.65  # of the smallest searched radius: a smaller candidate's halves are no nuclei
HALF_AXES = (0.55, 0.92)  # of the whole's: a half's semi-axes along the pair, and across it
SEAM_COSINE = 0.5  # rays within 60 degrees of the other half may run on into it
COPY_DISTANCE = 0.15  # radii, and log radius: candidates nearer than this are copies

# Propose: rays, and the ellipsoid fitted to their edges

RAY_COUNT = {2: 32, 3: 64}  # by dimension: averages out texture, with 5 or 9 unknowns to fit
STEPS_PER_RADIUS = 10  # readings along a ray; the unit "steps" below
RAY_STEPS = 17  # steps: rays end past the blurred edge, and before most neighbours
BODY_STEPS = (3, 7)  # steps read for the inside brightness: clear of the nucleolus and the rim
BODY_QUANTILE = 0.35  # under the median, so a prophase reads as nucleoplasm, not chromosomes
SHOULDER_STEPS = (7, 8)  # steps read instead if a spot outshines the body: just inside the rim
SHOULDER_FALL = 0.25  # of the height there: a greater fall between them is a blob's flank
SPOT_RISE = 0.3  # of that height: a body that is this much brighter is a spot
SURROUND_STEP = 14  # the last step read for the surrounding brightness: past the blurred edge
SURROUND_QUANTILE = 0.12  # of the rays' darkest points: in a crowd, only these reach a gap
RIM_STEP = 8  # past this step, a rise in brightness may be a neighbour
NEIGHBOUR_RISE = 0.05  # contrast: a ray that rises this much after a valley has met a neighbour
MIN_FALL = 0.3  # contrast: a smaller fall is texture, not an edge or a valley
INNER_FALL = 0.8  # contrast: a shallower valley inside the rim is a nucleolus, and a ray runs on
FIT_LEVEL = 0.42  # contrast: all candidates are fitted at one level, so that they compare
FIT_ROUNDS = 2  # more rounds let an ellipsoid creep along the blur into its neighbours
FIT_OUTLIER = 0.25  # radii: an edge this far off counts half, as it is probably a neighbour's
FIT_RIDGE = 0.003  # ridge weight: keeps the shape where rays say nothing, as beyond the border
FIT_MAX_STEP = 0.45  # radii a round, for each shift and stretch: the fit is only linear
FIT_MAX_STRETCH = 0.8  # radii a round, for all stretches: at 1 an ellipsoid can turn inside out

# Features

EDGE_STEPS = (8, 12)  # the steps just inside and outside the ellipsoid, across which an edge falls
EDGE_CEILING = 1.1  # contrast: the cap on a fall's start, so a bright speck is no better edge
EDGE_QUANTILES = (0.05, 0.2, 0.5)  # of the rays' falls: a fragment has sides with no edge
NO_EDGE_ERROR = 0.6  # radii: the fit error of a ray with no edge, which is its length outside
MAX_BRIGHTNESS = 6  # times the frame contrast: a nearly empty frame has no useful contrast
MAX_SNR = 200  # times the noise: keeps the ratio finite in an image with no noise
PROFILE_STEPS = (0, 3, 6, 8, 10, 12, 14, 16)  # steps: from the core to the surroundings
SHARPNESS_STEPS = (9, 11)  # the steps across which an edge that is in focus does most of its fall
PROFILE_RANGE = (-2.0, 4.0)  # contrast: bounds what a far brighter neighbour or speck adds
RIM_STEPS = (5, 8, 11, 14)  # steps at which those quantiles are taken: body, rim, edge and outside
RIM_QUANTILES = (0.1, 0.5, 0.9)  # of the rays: the dark side, the usual one and the bright side

# Wholeness, for clicks: odds per unit of each feature that a candidate is one whole nucleus

WEAK_EDGE_WEIGHT = 12.0  # a whole nucleus has an edge on all sides
FIT_ERROR_WEIGHT = -18.0  # two merged nuclei do not fit an ellipsoid
VALLEY_WEIGHT = -7.0  # two merged nuclei have a valley between them
ELONGATION_WEIGHT = -3.5  # two merged nuclei are long
CUT_OFF_WEIGHT = 2.0  # makes up for the worse features of a nucleus that the border cuts

# Score: what is added to the network's odds

BENEFIT_OF_DOUBT = 1.2  # odds: a wrong outline is doubted and deleted, a missed one is not seen
SENSITIVITY_RANGE = 8.0  # odds that are added as the sensitivity goes from 0 to 1
LOW_SNR_PENALTY = 5.0  # odds per log of SNR: rules out noise in an empty frame
SNR_ALLOWANCE = 0.3  # log, under the samples' lowest SNR, before that penalty starts
SUFFICIENT_SNR = 0.5  # log: an SNR above this is never penalised, however clear the samples are

# Score: the correction near samples that it gets wrong

TAUGHT_MARGIN = 1.5  # odds for an accepted sample, and against a rejection: room for their like
DEEP_MARGIN = 0.4  # more, per odds under 0: a tall correction falls off more steeply
FOUND_ODDS = 0.5  # a sample above this is not raised: in a hard image, that would raise much else
CLEAR_LEAD = 2.0  # odds: unless a part or a merger is this far ahead of it
RIVAL_SHARE = 0.9  # of a sample's score, at most, for its parts: lower loses real nuclei
MAX_CORRECTION = 16.0  # odds for one candidate: just lifts a nucleus of half the usual radius
CORRECTION_TOLERANCE = 0.05  # odds: a smaller step changes no choice
CORRECTION_STEPS = 2000  # bounds the time when samples contradict each other
# For each feature, the difference at which a sample's correction has fallen to 60%. Each is about
# twice that between two frames of one nucleus.
LIKENESS = {
    "log_radius": 0.2,
    "log_brightness": 0.5,
    "elongation": 0.3,
    "flatness": 0.3,
    "pedestal": 0.3,
    "fit_error": 0.08,
    "valley_depth": 0.15,
    "cut_off": 0.25,
    "weak_edge": 0.2,
    "median_edge": 0.25,
}

# Score: size

MIN_SIZE_SPREAD = 0.12  # log radius: nuclei vary this much even when the samples do not
FEW_SAMPLES_SPREAD = 0.15  # log radius, over the number of samples: a few understate the spread
USUAL_SIZE_QUANTILES = (0.1, 0.9)  # of the samples' radii: sizes that need no other evidence
CONFIDENT_CUT_OFF = 0.1  # share of rays beyond the border: with more, the size is unreliable
TYPED_OFFSET = 0.35  # log radius: a size in a typed range is never taken to be more unusual
EXPECTED_SIZE_WEIGHT = 4  # nuclei: what the samples' size counts for against the frame's own
TREND_RIDGE = 0.05  # ridge weight: size has no trend until the samples span part of the movie
SIZE_MARGIN = 1.2  # factor by which a learnt size range extends past the samples
LONE_SIZE_MARGIN = 2.0  # a further factor for one sample; its n-th root for n samples

# Select

MAX_OVERLAP = 0.3  # of the smaller ellipsoid: nuclei press into each other, but not this far
SPLIT_GAIN = 1.9  # times a whole's score, for parts to replace it: two poor halves must not
MAX_PART_SIZE = 0.7  # of the whole: a larger object is a near copy of it, not a part
CONTAINER_ODDS = -3.0  # for a candidate to replace what its class may not contain: the rule vouches
CONTAINED_SHARE = 0.6  # of an object: with more inside another, "may not contain" applies to it
RUNNER_UP_ODDS = (
    3.0  # below 0, or below its chosen rival: a worse candidate is not kept for tracking
)
REPEAT_OVERLAP = 0.6  # intersection over union: a runner-up above this only repeats a chosen one

# Outline

# Contrast: the outlines offered for a click, from tightest to loosest.
OUTLINE_LEVELS = (0.9, 0.8, 0.7, 0.62, 0.54, 0.46, 0.38, 0.3, 0.23, 0.17, 0.12, 0.08, 0.05)
DEFAULT_LEVEL = 0.46  # contrast: the true edge of a blurred ball is just under half height
OUTLINE_BLUR = 0.08  # radii: keeps noise out of an outline
OUTLINE_LEEWAY = 0.3  # radii that an outline may leave its ellipsoid: keeps it out of neighbours
OUTLINE_PULL = 0.3  # contrast that moves an outline by its leeway: only sharp edges are followed
LEVEL_RIDGE = 0.3  # ridge weight: bright and dim nuclei share a level until samples differ
LEVEL_OUTLIER = 3.0  # median errors: a sample this far from the median level counts half
LEVEL_MIN_OUTLIER = 0.03  # log, added to that distance: the median error can be 0
TIGHTEST_LEVEL = 0.7  # contrast: the fit is not extrapolated past this, unless samples are tighter
REJECTED_ABOVE = 0.8  # probability of being like the rejections: under this, only confidence falls

# Outline: the appearance that classes are told apart by

TEXTURE_SCALES = (0.025, 0.045, 0.075, 0.125, 0.2)  # radii: from chromatin grains to chromosomes
TEXTURE_SLICES = (0.25, 0.5, 0.75)  # of its voxels lie above the slices whose texture is measured
TEXTURE_CORE = 0.7  # radii: further out, the nucleus's own edge dominates the texture
APPEARANCE_BLUR = 0.05  # radii: keeps noise out of the brightness histogram
APPEARANCE_REACH = 1.4  # radii of pixels read: a sample's crop always holds this much
BRIGHTNESS_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)  # the histogram's shape, without its extremes
RADIAL_STEPS = (0, 3, 5, 7, 9, 11, 13)  # steps read over all rays: from the centre to outside
AXIAL_STEPS = (2, 4, 6, 8, 12)  # steps read along the longest and shortest axes: sees anaphase gaps
AXIAL_POWER = 8  # of the cosine: weights the rays within about 30 degrees of an axis
MIN_MOMENT = 1e-4  # added before a log or a division: odd moments can be 0
MIN_TEXTURE = 1e-3  # contrast, added before a log: a flat object has no texture
MIN_CONTRAST = 1e-3  # frame contrast: a drawn outline may be darker than its surroundings
RADIUS_STEPS_PER_OCTAVE = 3  # the typical radius is rounded, so a new sample seldom voids the cache

# Outline: the classifier

MAX_DEVIATIONS = 4.0  # standard deviations: features are clipped, so that no outlier decides alone
MIN_DEVIATION = 1e-3  # added to each feature's standard deviation, which can be 0
TELLING_POWER = 1.25  # of a feature's variance between classes over that within: its weight
LEAST_TELLING = (
    0.05  # share of variance added to that between classes, so that every feature counts
)
KERNEL_WIDTH = 4.0  # standard deviations: wide, so that an object unlike all samples takes a side
KERNEL_RIDGE = 0.012  # ridge weight: lets a sample with a wrong class be outvoted
VOTE_POWER = 2.0  # of the regression's votes, which are too timid as they are
PRIOR_SAMPLES = 2  # made-up samples of unit variance: one real sample has no variance
SHRINKAGE = 0.1  # share of the covariance replaced by its mean variance, as samples are few
LINEAR_WEIGHT = 0.12  # power of the discriminant's probability: it is overconfident
VOTE_FLOOR = 0.05  # added to the regression's votes, so that it cannot veto a class
LINEAR_FLOOR = 1e-6  # the same for the discriminant

# Teaching: the outlines proposed for a click

CLICK_MIN_RADIUS = 2.5  # px: smaller nuclei are unreliable, unless their size is given
CLICK_TIGHTEST = 0.55  # of a given size's radius, where the search starts: outlines may be loose
CLICK_REACH = 3.0  # radii of pixels read: holds the rays of a fit that has moved and grown
CLICK_STEP = 1 / 8  # radii between the pixels read: bounds the time for a large nucleus
CLICK_MAX_DISTANCE = 1.5  # radii from the centre: a click may just miss its nucleus
CLICK_MIN_SNR = 2.4  # noise deviations at the candidate's scale: less is background
CLICK_MIN_CONTRAST = 0.01  # frame contrast: the limit in an image with no noise
CLICK_LIT = 0.3  # contrast, and frame contrast: a click on a darker spot may be on nothing
DARK_CLICK_MIN_ODDS = -5.0  # for such a click: an anaphase, clicked in its gap, is just above this
DARK_OFF_CENTRE_PENALTY = 5.0  # odds per squared radius, there: only a clear nucleus may be missed
DARK_CLICK_MIN_SNR = 3.5  # noise deviations, for such a click: all the scales are many tries
BACKDROP_WIDTH = 2.0  # frame's object widths: around a dark spot, a wider candidate is a tissue
BACKDROP_WIDTH_IF_LIT = 4.0  # more such widths, per frame contrast of the clicked spot
BACKDROP_LIT = 1.5  # frame contrast: a brighter spot counts as this, or no sheet would be too wide
FAMILIAR_SIZE = 0.4  # log radius: this near a given or a sample's size, nothing is a tissue
OFF_CENTRE_PENALTY = 11.0  # odds per squared radius from the centre: people click near the middle
CLICK_DIM_PENALTY = 5.0  # odds per log under the frame contrast: spots of chromatin also look whole
SPECK_RADIUS = 6  # px: smaller candidates are more often spots of chromatin than nuclei
SPECK_WIDTH = 0.4  # of the frame's object width: that radius at most, as all nuclei may be tiny
SPECK_PENALTY = 8.0  # odds per log under that radius
CLUSTER_PENALTY = 0.35  # odds per log of volume: a cluster of nuclei also looks whole
GIVEN_SIZE_PENALTY = 12.0  # odds per squared log from a given radius: strong, as the user chose it
NEW_SIZE_PENALTY = 3.0  # odds per log from the nearest sample's radius: weak, so a new size can win
GIVEN_SIZE_SLACK = 1.5  # factor by which an outline may miss a given size, which is only rough
ALTERNATIVE_STEP = 1.7  # factor between the other radii offered: the levels cover the gaps

# Teaching: how much is learnt from

MOST_SAMPLES = 300  # samples: bounds the time to fit, and the classes gain little from more
MOST_SCORED_SAMPLES = 120  # of those, for the score and the outline level, which need fewer
MOST_BOX_VOXELS = 20_000_000  # voxels of finished boxes searched for errors: about a second
STRAY_OVERLAP = 0.25  # of an object found in a box: with less on nuclei, it is background
ESTIMATE_FOLDS = 3  # each fold is a whole fit, and the user waits for them

# Teaching: the candidates around a sample

CROP_MARGIN = 1.2  # radii stored around an outline: enough to show its touching neighbours
PRESSED_SHARE = 0.12  # of the rays: with more that find no edge, a sample may be half of a merger
PRESSED_MARGIN = 2.6  # radii stored around such a sample: holds the whole merger, to learn from
SURROUNDINGS_STEP = 0.2  # radii a side, of the squares in which they are stored: about their blur
SAMPLE_SCALES = (0.5, 0.68, 0.92, 1.25)  # radii searched: its parts, itself, and merged nuclei
OWN_SCALE = 0.92  # the one of them at which the sample itself is fitted
SAMPLE_REACH = 1.3  # radii: seeds further from the centre belong to its neighbours
SAME_OVERLAP = 0.65  # intersection over union: a candidate above this is the sample
OTHER_OVERLAP = 0.45  # one below this is not; those in between are too ambiguous to learn from
INVOLVED_OVERLAP = 0.4  # of the smaller: a candidate with less may be a correct neighbour
MAX_DRIFT = 0.3  # radii: a best match that lies further from the sample has taken in a neighbour
MERGER_RADIUS = 1.15  # radii: a candidate that lies so far off, and is larger, is a merger
TRIED_LEVELS = (0.9, 0.7, 0.46, 0.23, 0.05)  # contrast: size varies smoothly between these

# The paper preset

PAPER_TREES = 200  # as published
MAX_MEDIAN_RADIUS = 12  # px: as published
MEDIAN_RADIUS = 0.15  # radii: the paper leaves it open, and at this a plate keeps its shape
GREY_LEVELS = 256  # thresholds an image: the median's cost grows with their number
GATE_MARGIN = 4.0  # gate widths, over the number of samples: lets a first few samples match
GATE_SENSITIVITY = 4  # factor by which the sensitivity widens or narrows that margin, at most
THRESHOLD_REACH = 2.2  # radii of the largest size, read around a click: a plate is twice as wide
THRESHOLD_SIZE_STEP = 1.2  # factor between the sizes offered for a click: a visible difference
THRESHOLD_ALTERNATIVES = 6  # offered on each side: a third to three times the size
