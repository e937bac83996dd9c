"""The review: a queue of objects that need a look, and close-ups to judge them by."""
