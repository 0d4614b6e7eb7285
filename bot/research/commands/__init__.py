"""One module for each group of researchers' commands."""
