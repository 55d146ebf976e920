"""Which branch next: switching, joining, searching and budgets."""
