"""The hand-set numbers of the joint decision. Gains and costs are in log odds."""

# Frames that are decided at once, and later frames that are looked at to decide them.
DECIDED_FRAMES, LOOKAHEAD_FRAMES = 6, 4

# An outline's gain is this weight times what its confidence exceeds `EVEN_CONFIDENCE` by. The gain
# is bounded, so that time can overrule a frame that is sure and wrong.
CONFIDENCE_WEIGHT, EVEN_CONFIDENCE = 12.0, 0.45
# What a frame's own choice gains at least, and what it leads any runner-up by. Where time has
# nothing to say, that choice stands.
OWN_LEAD = 0.5
# A runner-up whose intersection over union with an own object is above this only repeats it.
SAME_OUTLINE = 0.65
# The gain of an outline that a user set or taught, which nothing outweighs.
USER_GAIN = 1000.0
# An object with under this share of the frame's typical radius is a speck, unless it comes from a
# cell. Dirt is as steady as any cell, so a speck pays this cost in every frame.
SPECK_RADIUS, SPECK_COST = 0.55, 3.0
# The confidence from which an object may be a small kind of cell, if most others are as small.
SURE_CONFIDENCE = 0.8
# Two outlines exclude each other if they share more than this part of the smaller.
CONFLICT_SHARE = 0.3

# The cost of a track's start or end: in the open, inside a colony, and at the border. A start and
# an end together outweigh a sure outline, but neither does alone.
OPEN_COST, COLONY_COST, BORDER_COST = 5.0, 6.0, 1.0
# The cost of a frame in which an object is missed, and of a division.
GAP_COST, DIVISION_COST = 6.0, 3.0
# The weight of a link's log odds, less those of a typical link. The cues are not independent.
LINK_WEIGHT = 0.45
# A node's best links and divisions are weighed: so many of each to a frame's own objects, and as
# many again that take in a runner-up. More only take time.
MOST_LINKS, MOST_DIVISIONS = 3, 2

# The share of a runner-up or a copied outline that its neighbours must leave to it.
LEAST_FREE = 0.4
# The share of its model's contrast that a copied outline must show, and the confidence it is given.
LEAST_CONTRAST, BRIDGE_CONFIDENCE = 0.5, 0.5

# The shares of the objects' mass that must be linked for time to count at all, and in full. Cells
# that swim or are filmed rarely cannot be followed, and must not be dropped for that.
LEAST_LINKED, WELL_LINKED = 0.5, 0.8
