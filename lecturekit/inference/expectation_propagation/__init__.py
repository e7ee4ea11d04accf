"""Assumed-density filtering and expectation propagation."""
