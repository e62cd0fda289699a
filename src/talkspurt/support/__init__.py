"""What every layer needs: errors, files, progress, cores and the shipped networks."""
