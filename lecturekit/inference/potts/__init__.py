"""The Potts model: Gibbs sampling, ICM, mean-field, belief propagation and graph cuts."""
