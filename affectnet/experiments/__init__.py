"""Configs and whole jobs."""
