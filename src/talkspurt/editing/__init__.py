"""One plan of what is kept and what is turned down, and the audio that comes of it."""
