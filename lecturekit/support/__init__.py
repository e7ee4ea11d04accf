"""What every layer needs: input checks, progress, memory limits and summaries."""
