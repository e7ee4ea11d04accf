"""What lecture 6, on Gibbs sampling, alone needs."""
