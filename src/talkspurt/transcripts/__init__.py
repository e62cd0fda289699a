"""Who said what: each voice's utterances, packed into windows for Whisper, and its words made into lines."""
