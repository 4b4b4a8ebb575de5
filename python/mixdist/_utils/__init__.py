"""Argument checks, jobs, messages and memory."""
