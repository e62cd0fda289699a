"""The detector for audio as it arrives."""
