"""Training one classifier on a whole corpus, saving it, and labelling new music with it."""
