"""The report as HTML, LaTeX, JSON and pictures."""
