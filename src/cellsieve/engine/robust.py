"""What robust estimates of spread share."""

# The standard deviation of a normal distribution over its median absolute deviation.
MAD_TO_SD = 1.4826
