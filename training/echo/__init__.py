"""The network that tells the user from the echo of an agent."""
