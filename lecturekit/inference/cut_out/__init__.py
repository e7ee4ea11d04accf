"""Cut an object out of a photograph, from a few strokes on it and on its background."""
