"""Step 5: gather the evidence on each talker, and let the talker network say when they speak."""
