"""Groups, their isotropy subgroups, fixed spaces and conjugacy."""
