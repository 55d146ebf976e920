"""Annealing, comparison, classification and plugin checks."""
