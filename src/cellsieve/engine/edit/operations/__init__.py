"""What each correction does to the labels and the table, before an `Editor` commits it."""
