"""Two photos of one lesion -> how they lie on each other, and what differs."""
