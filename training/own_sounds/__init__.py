"""The network that finds any sound from a talker's own place, for `gate`."""
