"""A page that shows what a data set holds, and what may be wrong with it."""

from owbench.inspection.page import inspection_page
from owbench.inspection.summary import Summary

__all__ = ["Summary", "inspection_page"]
