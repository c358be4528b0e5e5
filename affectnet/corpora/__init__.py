"""Files on disk to threads of posts. Nothing here imports torch."""
