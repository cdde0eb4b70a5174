"""Running a sweep on Celery workers."""
