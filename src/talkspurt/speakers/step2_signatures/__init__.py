"""Step 2: cut speech into short pieces, and measure how each one sounds across the microphones."""
