"""Depth from a stereo pair, by max-product belief propagation."""
