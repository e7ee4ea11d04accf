"""The mathematics of the course, a folder a topic. In each, `steps.py` holds the equations.

1  estimation           ML, MAP, conjugate priors, regularised risk
2  em                   expectation maximisation
3  mixtures             Gaussian mixtures, k-means, segmentation
4  importance           importance sampling
5  mcmc                 Metropolis–Hastings
6  gibbs, ising         Gibbs sampling; the Ising model
7  variational          the ELBO, mean-field, black-box inference
   variational_mixture  mean-field for the Bayesian mixture
8  hamiltonian          Hamiltonian Monte Carlo and the No-U-Turn sampler
   tempering            sequential Monte Carlo

Sequences: hidden_markov, state_space, particles, expectation_propagation.
Random fields: potts, cut_out, stereo.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, {"variational"})
