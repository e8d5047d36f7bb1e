"""The record of a run, and the folder that holds the records."""
