"""A fitted pipeline that can be saved and applied to new data."""
