"""The experiment of Lin et al.: Algorithms 1A, 1B and 2 over five folds."""
