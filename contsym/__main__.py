"""`python -m contsym`."""

from contsym.cli import main

if __name__ == "__main__":
    main()
