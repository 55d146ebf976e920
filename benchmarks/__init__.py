"""contsym's speed beside its baselines. Run `python -m benchmarks --help`."""
