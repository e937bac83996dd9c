"""AGITA: nuclei segmented and classified in one decision."""
