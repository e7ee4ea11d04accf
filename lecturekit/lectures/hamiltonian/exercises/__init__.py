"""Exercises of lecture 8, on HMC and tempering. Solutions use only what a notebook has."""

from lecturekit.lectures.hamiltonian.exercises import dynamics, lab, targets

EXERCISES = [*dynamics.EXERCISES, *targets.EXERCISES, *lab.EXERCISES]
