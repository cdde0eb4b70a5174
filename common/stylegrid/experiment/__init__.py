"""The grid, the folds, running experiments and scoring them."""
