"""Lecture 8: tempered sequential Monte Carlo."""
