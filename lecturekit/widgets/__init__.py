"""Turn a drawing function into a figure with controls. Nothing here knows any statistics."""
