"""Threads to named feature columns: lexicons, conversation and users. Nothing here imports torch."""
