"""The default detector for finished recordings."""
