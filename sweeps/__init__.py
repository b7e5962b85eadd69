"""Seeded sweeps of the laws that Topple's results obey. See docs/sweeps.md."""
