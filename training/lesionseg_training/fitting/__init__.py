"""The training loop, its loss and optimiser, and the folder that it resumes from."""
