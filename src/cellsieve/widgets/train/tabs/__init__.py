"""The tabs of the Train dock."""
