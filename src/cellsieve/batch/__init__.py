"""Many frames and files: workers, resume and clusters."""
