"""What computes experiments: the descriptor cache, the Celery app and its task."""
