"""Homework: hand it out, and mark it with Otter."""
