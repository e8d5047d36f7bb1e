"""Stores fitted estimators in a zip file, without pickle. docs/formats.md describes the layout."""
