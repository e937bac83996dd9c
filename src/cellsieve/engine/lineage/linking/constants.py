"""The hand-set numbers of linking. Costs are in log odds, and lengths in typical radii."""

# --- Links, divisions and clumps

# The costs of a track that starts or ends, which is common at the border.
START_COST, END_COST, BORDER_DISCOUNT = 7.0, 5.0, 2.0
# What a start or an end costs more inside a colony, where cells neither appear nor vanish.
COLONY_COST = 9.0
# The cost of each frame in which an object was missed.
GAP_COST = 1.0
# Frames after a division in which a cell counts as newborn.
NEWBORN_FRAMES = 4
# The cost of a newborn cell dividing again, which is rare.
NEWBORN_DIVISION_COST = 4.0
# The cost of newborn sisters becoming one object, which means that they were split by mistake.
FUSION_COST = 3.0
# The cost of any other two being outlined as one clump, and of their staying so.
CLUMP_COST, LASTING_CLUMP_COST = 6.0, 3.0
# A clump is looked for among so many sources near a target, within this log ratio of its size.
CLUMP_CANDIDATES, CLUMP_TOLERANCE = 3, 0.4

# --- From frame to frame

# Frames in a row in which an object may be missed, and in which it may be part of a clump.
LONGEST_GAP, LONGEST_CLUMP = 3, 12
# The most rounds of matching, each followed by a fit of the motion to the matches.
ROUNDS = 4
# The rounds stop when the motion changes by less than this.
SETTLED = 0.15
# The farthest that a third daughter's centre lies from her mother's expected outline.
DAUGHTER_REACH = 2.0

# --- Learning the cues

# Degrees of freedom of Student's t: with heavy tails, one bad outline cannot rule out a link.
TAIL = 3.0
# Examples remembered. Cells shrink, crowd and slow down, so old ones are forgotten.
MEMORY = 300
# The number of examples that a cue's starting values count as.
PRIOR_EXAMPLES = 8

# --- Kinds of cell

# An object cut by the border changes size and shape as it moves.
BORDER_SLACK = 3.0
# Time stamps jitter, so a step of up to this many typical ones counts as typical.
USUAL_STEP = 1.25
# Least odds of any change of phase: the classifier errs, and frames may be far apart.
PHASE_FLOOR = 0.02
# Length over width. Nuclei and cocci, even dividing ones, are mostly rounder than this.
ROD_ELONGATION = 1.8
# Few nuclei are in mitosis, so three of them close together gain this as a division.
MITOSIS_GAIN = 3.0
# The septum takes some area and daughters slip past each other, so their cues are this much looser.
DIVISION_SLACK = 1.5

# --- Brightness

# Brightness is used if more than this share of the nuclei are brighter than their background.
GLOWING_SHARE = 0.9
# The share of the median brightness below which the background's error outweighs a nucleus's own.
DIMMEST = 0.1

# --- Drift and flow

# Objects that vote on the drift, and how many of the most voted shifts are then tried.
VOTERS, SHIFTS_TRIED = 64, 4
# A shift with less than this share of the leader's votes is not worth the time that a try takes.
FEWEST_VOTES = 0.5
# Shifts that are nearer to each other than this lead to the same matches, so one is tried.
SAME_SHIFT = 0.5
# The cost of a shift, per log of its length. Without it a lone object would match any other.
SHIFT_COST = 4.0
# Matched neighbours whose moves predict an object's own.
FLOW_NEIGHBOURS = 12
# Fewer matches than this cannot tell shared motion from each object's own.
FEWEST_MATCHES = 4

# --- Colonies

# Cells whose centres are nearer than this, in either frame, belong to one colony.
COLONY_REACH = 4.0
# The factors by which a colony's area is believed to have grown. With less, cells stay close enough
# to their places to be matched as they are. With more, the frames show different colonies.
LEAST_GROWTH, MOST_GROWTH = 1.1, 3.0
