"""Lecture 8: Hamiltonian Monte Carlo and the No-U-Turn sampler."""
