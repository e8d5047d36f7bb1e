"""Every split and fold."""
