"""Corpora to batches: split, remove leaks, tokenise into a cache, plan the steps and pack them."""
