"""Answers in, findings out: scores, comparisons, planning, figures and the report."""
