"""Follow one branch of solutions. Nothing here knows a problem or a group."""
