"""What a plugin supplies, and the charts built from it."""
