"""The published stages of MAMLE, step for step."""
