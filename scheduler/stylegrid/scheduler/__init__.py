"""Planning a sweep and running it, in a local pool or on the queue."""
