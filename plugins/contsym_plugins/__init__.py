"""The problems that ship with contsym."""
