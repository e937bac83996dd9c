"""MAMLE's hand-set numbers. All that is fitted is in ``weights/``, made by ``training/``.

Lengths in px are in the pixels that the network sees, unless they are said to be the image's.
"""

# --- Preprocessing. The network was trained with these, so a change calls for training it again.

# px: cells of this width are shown as they are; wider ones shrink and narrower ones grow.
NATURAL_WIDTH = 11.0
# The power of its own width at which a cell is shown: large cells have finer details to keep.
WIDTH_POWER = 0.45
# px: the least and the greatest width at which cells are shown.
WORKING_WIDTHS = 10.0, 20.0
# px: the widths among which the network's scale output chooses. The first and last are open-ended.
WIDTH_CLASSES = tuple(3.5 * 2 ** (step / 2) for step in range(8))
# px: the sigma over which the local mean and deviation are taken, a cell and its neighbours.
NEIGHBOURHOOD = 16.0
# Of the frame's brightness range: the least local deviation, so that flat background stays flat.
CONTRAST_FLOOR = 0.05
# Of the range of a stack's full frames: the least that any of its frames is taken to have. Lower
# lets an empty frame's noise be magnified; higher would lose the cells of a bleached frame.
SHARED_RANGE = 0.3
# px: the sides of the network's input are multiples of this.
STRIDE = 16

# --- Scale and tiles

# px: a run shows no cell narrower than this. Septa in thin rods are clearer when enlarged.
LEAST_SHOWN = 11.7
# px: the greatest side of a tile, which bounds the memory.
TILE = 1280
# px: how far a tile reaches past its share. The maps barely depend on anything further away.
HALO = 64
# px of the image: the same bound where large cells are shrunk.
NATIVE_TILE = 3072

# --- Candidates. The scorer was fitted with these.

# The probability above which a pixel is part of a cell.
FOREGROUND = 0.5
# px: the sigma that removes the ripple of the network's upsampling from the relief.
RELIEF_BLUR = 0.8
# From 0 to 1: regions whose boundary is stronger than this are, on that evidence alone, two cells.
PLAIN_CUT = 0.55
# px²: a union across a stronger boundary is not proposed beyond this area.
LARGEST_CLUMP = 3000
# Rounds of joining: they bound the work, and suffice for a filament of hundreds of fragments.
MOST_ROUNDS = 48
# Of the log area: the least spread that the scorer is told of, since a few cells are too alike.
LEAST_AREA_SPREAD = 0.25

# --- Selection

# The probability that a candidate must exceed to be kept. F1 is best near half of its own value.
KEEP_ABOVE = 0.45
# A candidate that lost is kept for tracking if it has this probability, unless it is a chosen cell
# with only a fragment more or less: the smaller of the two has this share of the other's area.
LEAST_RUNNER_UP, SAME_CELL = 0.02, 0.75
# The probability that one cell of an image must reach, or the image counts as empty.
SURE_CELL = 0.7
# Log-odds that the division setting adds to "two cells", at 0, 0.5 and 1. People count real rods
# as two a little sooner than the scorer learnt to.
DIVISION_SHIFTS = 4.0, 0.7, -4.0
# Added to the division setting in a movie that is tracked. A split there is never taken back, so it
# waits until it is surer.
TRACKED_DELAY = 0.15
# It acts where the smaller part has this share of the area, across an edge of so many cell widths.
DAUGHTER_SHARE, LONGEST_SEPTUM = 0.3, 1.7
# Of the lower peak of depth: above this saddle, a cell shows no sign of dividing.
SMOOTH_SADDLE = 0.88

# --- Calibration

# px of the image: a thinner cell cannot be told from noise.
NARROWEST = 4.0
# px: the side of the windows in which the scale is judged, and their number at each octave.
SCALE_WINDOW, SCALE_WINDOWS = 128, 3
# px: the side of the window in which cells are then measured, and how many may be tried.
SURVEY_WINDOW, SURVEY_WINDOWS = 320, 3
# Planes with cells that a stack's values come from: one odd frame is outvoted.
SURVEYED_PLANES = 3
# The familiarity above which the scale of one plane is taken for the whole stack.
SURE_READING = 0.85
# Planes that are tried before a stack is left to be judged frame by frame.
MOST_PLANES = 12
# Slices that are tried in each 3D frame.
SLICES = 3
# A ratio of widths: within it, a typed width and a measured one agree.
SAME_WIDTH = 1.3
# Another scale must explain the image this many times better to overrule a typed width, or the
# width of the outlines that a pixel model was fitted to.
TYPED_ADVANTAGE, TAUGHT_ADVANTAGE = 1.6, 1.25
# Multiples of the latter that are tried too: the network may not know the scale of taught cells.
OTHER_MAGNIFICATIONS = 0.55, 1.8
# The share of the foreground that is in sure cells. Below it, the image counts as unfamiliar.
FAMILIAR = 0.6
# Below this share, the sure cells are chance clusters in noise, and the image counts as empty.
CHANCE_FAMILIARITY = 0.12

# --- Teaching

# Samples that it takes to overrule what was estimated from a whole image.
FEWEST_SAMPLES = 3
# px: a box is learnt from in patches of at most this side.
PATCH_SIDE = 288
# The most patches of boxes, and of single outlines, that the pixel model learns from; and the most
# samples that overrides do. They bound the time of a refit, and more added little.
MOST_BOX_PATCHES, MOST_SAMPLE_PATCHES, MOST_OVERRIDE_SAMPLES = 9, 36, 300
# Each patch is seen in four quarter turns, at these multiples of its scale.
VIEW_SCALES = 1.0, 0.8, 1.0, 1.25
# Pixels that the pixel model is fitted to, and its hidden units.
PIXEL_ROWS, PIXEL_HIDDEN = 48_000, 32
# Its fit: steps, pixels in each, the learning rate and the weight decay.
PIXEL_STEPS, PIXEL_BATCH, PIXEL_RATE, PIXEL_DECAY = 400, 384, 0.012, 0.5
# Beside a judged pixel: the weight of one near a single outline that is presumed to be background.
PRESUMED_WEIGHT = 0.1
# Groups of patches, each of which is held out in turn.
FOLDS = 3
# The shares of the taught maps that cross-validation chooses among.
BLENDS = 0.0, 0.4, 0.8
# Over the root of the number of objects: the gain in F1 that a full blend must show.
BLEND_MARGIN = 0.1
# Overlaps over union: a candidate is a sample's object above the first, if it is also within the
# second of the best candidate.
MATCH, NEARLY_BEST = 0.6, 0.15
# Of the contrast floor: what a click uses on its further looks, to see faint cells too.
FAINT_FLOOR = 0.2
# px: the outlines on offer, as steps outwards, the likeliest first.
LOOSENESS = 0.0, -0.5, 0.5, -1.0, 1.0, -1.5, 1.5
# Log-odds: how far one mistake moves the scores of the candidates that resemble it.
OVERRIDE_STEP = 4.0
# How much each feature varies among true cells: the units in which candidates resemble each other.
FEATURE_SPREADS = {
    "area": 0.25,
    "elongation": 0.2,
    "fill": 0.05,
    "contrast": 1.0,
    "excess_sharpness": 0.7,
    "peak": 0.25,
}
# In those units: how far that reaches. Further breaks more cells than it mends.
OVERRIDE_REACH = 0.9
# Held-out samples that overrides may put right by luck.
LUCKY_SAMPLES = 1
# Passes over the samples, until none is wrong.
OVERRIDE_PASSES = 8
# Overlap over union: a chosen candidate above this stood in a sample's way.
INVOLVED = 0.2
# Cell widths: a click this far from the foreground still means it.
CLICK_REACH = 0.3
# Multiples of the frame's cell width at which a click looks too, and how far around it, in widths.
CLICK_SCALES, CLICK_WINDOW = (0.4, 1.0, 2.5, 6.0), 4.0
# The score that a candidate needs to be offered from one of those looks.
SURE_ELSEWHERE = 0.5
# Times the likeliest candidate's area: a larger union is a clump, and is not offered.
LARGEST_OFFER = 5
# Cell widths around a sample: room for its neighbours and for the network's context.
SAMPLE_MARGIN = 3.0
# A ratio of areas: another candidate is offered for a click if it differs by this from the others.
DISTINCT_AREA = 1.25
# Of the log area: what a looser or tighter outline can make up, and how rough a given size is.
SIZE_SLACK, SIZE_SPREAD = 0.28, 0.1
# Cell widths: the sigmas at which texture is described for classes.
TEXTURE_SCALES = 0.08, 0.2

# --- The paper preset: values that the paper leaves open

# Cell widths: the largest edge scale. The paper asks for less than one.
EDGE_SCALES = 0.5
# Of the edge scales: the decomposition levels. The paper asks for fewer than all.
DECOMPOSITION_LEVELS = 0.5
# Cell widths: a block of the threshold should hold both cells and background.
THRESHOLD_WINDOW = 8
# Typical cell areas: about what a cell has when it divides.
LARGEST_CELL = 1.5
# Square cell widths: smaller pieces go to the nearest region.
SMALLEST_CELL = 0.15
# Noise deviations: Otsu's two classes of denoised noise are closer than this.
DISTINCT_CLASSES = 1.5
# Of the way from the whole image's threshold to the mean of either class: how far a block's may
# move. A block with no cells, or nothing else, has no threshold of its own.
BLOCK_FREEDOM = 0.5
# Deviations of the background's local range: more than this is a colony.
RANGE_DEVIATIONS = 4.0
# Cell widths: a window this large inside a packed colony still holds a gap between cells.
RANGE_WINDOW = 3
# Rounds in which the range threshold may fall.
RANGE_ROUNDS = 10
# Of each feature's mean: its least spread. Area is nearly the product of the axes, so the
# covariance is otherwise ill-conditioned, and singular under four objects.
LEAST_SPREAD = 0.05
# Mean areas: the least and the greatest part that a split cuts off. The second keeps clumps cheap.
LEAST_PART, LARGEST_PART = 0.25, 4
# px of the image: the sigma of the Gaussian, when it takes the place of BM3D.
PAPER_SIGMA = 1.0
