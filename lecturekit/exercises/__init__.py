"""The checker, and one module of exercises for each lecture, each with a list `EXERCISES`."""
