"""Telling a live user from the echo of what an agent plays."""
