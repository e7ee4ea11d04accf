"""The tables and images that the lectures use, and readers for your own."""

from .samples import IMAGES, faithful, image, penguins, points, silhouette

__all__ = ["IMAGES", "faithful", "image", "penguins", "points", "silhouette"]
