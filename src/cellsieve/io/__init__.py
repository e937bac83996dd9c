"""Images, clicks, models and results on disk."""
