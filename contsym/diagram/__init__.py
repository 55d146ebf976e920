"""The graph of branches, its queries and its file."""
