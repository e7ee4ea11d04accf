"""The mathematics, one idea a file. Nothing here knows of pictures or widgets."""
