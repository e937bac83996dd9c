"""Score: the log odds that a candidate is one whole nucleus of the kind that the samples show."""
