"""What text cells mean: gaps, spellings of one level, numbers and times.

Everything here works on a column's distinct values, and most of it on their few distinct shapes.
"""
