"""Many recordings at once: on all cores or on a cluster, and resumed after an interruption."""
