"""Judging and describing a clustering."""
