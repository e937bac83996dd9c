"""The kinds of pixel that are not the specimen, and how each is recognised."""
