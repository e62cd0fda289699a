"""Tracks on one clock: recorders, their alignment, and which audio a result belongs to."""
