"""The bootstrap particle filter."""
