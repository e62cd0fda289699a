"""What a detector finds, apart from any audio: labels, probabilities and sources, and their files."""
