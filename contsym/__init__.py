"""Whole bifurcation diagrams of symmetric problems."""
