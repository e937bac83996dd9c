"""The Train dock: clicks become samples, and samples a model."""
