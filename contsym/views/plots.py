"""matplotlib pictures. Each function takes `ax`, or makes new axes, and returns the axes."""

from contsym.views.axes import save
from contsym.views.clustering_plots import clustering, heat_map, scatter
from contsym.views.diagram_plots import annealing, diagram, together, zoom
from contsym.views.graph_plot import graph
from contsym.views.lattice_plot import lattice
from contsym.views.style import GREY, class_colours, plain
from contsym.views.tradeoff_plots import information_plane, rate_curve

__all__ = [
    "GREY",
    "annealing",
    "class_colours",
    "clustering",
    "diagram",
    "graph",
    "heat_map",
    "information_plane",
    "lattice",
    "plain",
    "rate_curve",
    "save",
    "scatter",
    "together",
    "zoom",
]
