"""The Results dock: inspect, correct, track, save and export."""
