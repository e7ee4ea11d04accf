"""What lecture 5, on Markov chain Monte Carlo, alone needs."""
