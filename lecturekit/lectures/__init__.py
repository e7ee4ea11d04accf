"""What one lecture alone needs: its toy models, broken variants and special drawings."""
