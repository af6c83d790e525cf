"""From a config to a stored study. `launch.py` runs the stages, and each folder is one of them."""
