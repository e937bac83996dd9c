"""The hand-set numbers of the search for foci. Widths are those of the object, in pixels."""

# --- What counts as a focus

# A peak is fitted if its contrast is this many deviations high, and is a focus at that many.
CANDIDATE, SIGNIFICANT = 3.5, 5.0
# A small object has fewer places for noise to peak in. Between these sizes in voxels, both limits
# rise from this share to the full.
SMALL_SIZES, SMALL_SHARE = (50, 250), 0.9
# A wider spot is a patch, such as a nucleoid: its sigma in widths, and its limits in pixels.
WIDEST_SIGMA, WIDEST_LIMITS = 0.28, (1.8, 5.0)
# Misfits of the glow are broad, so a spot whose sigma is above this must be more significant, by
# the square of the excess: in widths, and at least in pixels.
SHARP_SIGMA, LEAST_SHARP_SIGMA = 0.11, 1.5
# A spot with a smaller sigma, in pixels, is one hot pixel.
HOT_SIGMA = 0.55
# Voxels: the farthest that a focus lies from its object.
OWN_REACH = 1.5

# --- Contrast and noise

# The sigma that is looked for: in widths, and its limits in pixels.
SOUGHT_SIGMA, SOUGHT_LIMITS = 0.13, (1.0, 1.4)
# A microscope blurs about this many times as far along Z. The limits are in slices.
AXIAL_STRETCH, AXIAL_LIMITS = 2.5, (0.8, 1.6)
# The contrast is a sum of blurs: each one's variance in squared sought sigmas, and its weight.
# These weights cancel a slope and a curvature, and so most of a cell's broad texture.
BLURS = ((1, 1.0), (4, -2.0), (7, 1.0))
# The bright middle of a cell is this many times as noisy as its average.
MIDDLE_NOISE = 1.15
# However low the noise, the contrast is uncertain by this share of the glow's height.
GLOW_ERROR = 0.0015
# Contrast beyond this many deviations is no texture. So many of an object's voxels are sampled.
TEXTURE_CUTOFF, TEXTURE_SAMPLE = 2.5, 2000
# Before any spot is taken away, only this share of the texture is believed to be texture.
FIRST_TEXTURE = 0.4
# Fitting a spot takes the texture out of about this many voxels, so a small cell looks calm.
SMOOTHED_VOXELS = 14

# --- The glow

# An object's crop reaches this many voxels beyond it.
MARGIN = 3
# Blurs of the outline make the glow's patterns: one softens it as a microscope would, one rounds it
# into a dome, and a third has half of that sigma. Each is a sigma in widths, and at most pixels.
EDGE_BLUR, DOME_BLUR = (0.08, 2.5), (0.2, 3.5)
# The sigma, in pixels, of the light that neighbours shed.
NEIGHBOUR_BLUR = 2.0
# Voxels outside the object are fitted while its softened outline is above this.
FRINGE = 0.05
# An outline is off by about this many voxels, so the glow's steep edge counts less in every fit.
OUTLINE_ERROR = 0.18

# --- Fitting spots

# Rounds of finding and fitting. Each lowers the noise estimate, and shows fainter spots.
ROUNDS = 5
# An object needs this many voxels to hold a focus.
LEAST_VOXELS = 8
# A spot is tried as two if it is longer than wide by this many deviations of a voxel's noise, and
# its sigma is this many times the sought one.
STRETCHED, BROAD = 3.5, 1.15
# Its halves start this many of its sigmas from its middle, with that share of its sigma.
HALF_OFFSET, HALF_SIGMA = 0.9, 0.7
# Two spots are one if they are nearer than this share of their summed sigmas.
SAME_SPOT = 0.8
# A spot is drawn, and fitted, out to this many sigmas.
DRAWN, FITTED = 3.6, 2.8
# The least sigma of a fit, in voxels: that of a single bright one.
LEAST_SIGMA = 0.4
# A fit takes at most so many steps. Voxels: the longest, which keeps a faint spot from running
# away, and the one below which the fit is over.
MOST_STEPS, LONGEST_STEP, SETTLED = 8, 0.4, 0.02
