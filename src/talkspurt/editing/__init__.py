"""Edited audio: clips, gated tracks, and recordings with the speech removed."""
