"""Photos and masks for training: fetching, splitting, loading and augmenting them."""
