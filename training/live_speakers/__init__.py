"""The network of `SpeakerStream`, which decides as it happens whether each track's wearer speaks."""
