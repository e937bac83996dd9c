"""Yes-or-no choices of greatest total gain under linear limits, found by HiGHS."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from cellsieve.engine.data.arrays import Array, Mask

# The most choices that are searched exactly, which can take minutes if frames are very unlike.
# With more, those that the linear relaxation made outright are kept, and the rest are searched.
LARGEST_EXACT = 500
# Seconds for each of the two searches. Frames of 100,000 objects take a small part of it.
TIME_LIMIT_S = 60.0


def best_choice(gains: Array, uses: sparse.csc_array, limits: Array) -> Mask | None:
    """Return the `x` of greatest ``gains @ x`` with ``uses @ x <= limits``; None if time is up."""
    within = LinearConstraint(uses, ub=limits)

    def solved(least: Array | float, whole: bool) -> Array | None:
        # Presolving the relaxed programme takes longer than it saves.
        options = {"time_limit": TIME_LIMIT_S, "presolve": whole}
        bounds = Bounds(least, 1)
        found = milp(-gains, constraints=within, bounds=bounds, integrality=whole, options=options)
        # A search that was stopped may still hold a choice that keeps every limit.
        return np.asarray(found.x) if found.x is not None and (whole or found.success) else None

    # Nearly always the relaxed programme already has a whole-number answer, in far less time.
    shares = solved(0, whole=False)
    if shares is not None and not np.allclose(shares, shares.round(), atol=1e-4):
        shares = solved((shares > 0.999) & (len(shares) > LARGEST_EXACT), whole=True)
    return None if shares is None else shares > 0.5
