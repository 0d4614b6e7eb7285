"""Studies made from other layouts."""
