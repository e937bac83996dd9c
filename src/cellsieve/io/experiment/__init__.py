"""Sample sheets, gates, regions and summary tables as files."""
