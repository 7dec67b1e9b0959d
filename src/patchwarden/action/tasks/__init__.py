"""What the Action can do. Each task has a row in `TASKS`, in `stages.py`."""
