"""Stores fitted estimators in a zip file, without pickle. docs/formats/models.md describes the layout."""
