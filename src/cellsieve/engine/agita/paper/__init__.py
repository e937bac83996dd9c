"""The stages of Gul-Mohammed et al. (2014), as published."""
